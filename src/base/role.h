/*
 * role.h
 *		Running users' code as a run's role.
 */
#ifndef HARNESS_ROLE_H
#define HARNESS_ROLE_H

#define SAFE_SEARCH_PATH "pg_catalog, pg_temp"

#endif /* HARNESS_ROLE_H */
