/*
 * settings.h
 *		The harness.* configuration parameters.
 */
#ifndef HARNESS_UTIL_SETTINGS_H
#define HARNESS_UTIL_SETTINGS_H

/* The upper bound of harness.max_executors, for which shared memory has room. */
#define MAX_EXECUTORS 256

/*
 * With its default value, SPARE_EXECUTORS, we use as many worker slots as the server can spare,
 * but at least FEWEST_SPARE_EXECUTORS if that many are free.
 */
#define SPARE_EXECUTORS 0
#define FEWEST_SPARE_EXECUTORS 4

extern char *harness_captured_settings;
extern char *harness_tenant_setting;
extern char *harness_proxy;
extern char *harness_no_proxy;
extern char *harness_proxy_credentials_file;
extern char *harness_query_functions;
extern int harness_max_executors;
extern int harness_max_in_flight;
extern int harness_executor_idle_ms;
extern int harness_tool_timeout_ms;
extern int harness_max_reply_kb;
extern int harness_max_result_kb;
extern int harness_max_turn_result_kb;
extern int harness_max_run_result_kb;
extern int harness_max_input_kb;
extern int harness_max_attachment_kb;
extern int harness_max_json_depth;
extern int harness_max_run_depth;
extern int harness_modify_max_rows;
extern int harness_query_max_rows;
extern int harness_query_timeout_ms;
extern int harness_retention_s;
extern int harness_delivery_retry_s;
extern int harness_max_server_wait_ms;
extern int harness_max_shortage_wait_ms;
extern bool harness_paused;

extern void settings_define(void);

#endif /* HARNESS_UTIL_SETTINGS_H */
