/*
 * row_security.h
 *		Which of a session's settings decide the rows that it sees.
 */
#ifndef HARNESS_FUNCTION_ROW_SECURITY_H
#define HARNESS_FUNCTION_ROW_SECURITY_H

#include "nodes/pg_list.h"

/* The names of the custom settings, such as app.user_id, that a worker would lack. */
extern List *session_custom_settings(void);

/* Those of its settings that a row policy or a view reads, itself or through functions. */
extern List *row_security_settings(void);

/* The OIDs of the tables with a row policy that reads session_user. */
extern List *row_security_tables_by_login(void);

#endif /* HARNESS_FUNCTION_ROW_SECURITY_H */
