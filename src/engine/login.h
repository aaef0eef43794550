/*
 * login.h
 *		Refuses a run whose worker would see other rows because it has another login.
 */
#ifndef HARNESS_ENGINE_LOGIN_H
#define HARNESS_ENGINE_LOGIN_H

#include "store/record.h"

extern void login_check_policies(const Run *run);

#endif /* HARNESS_ENGINE_LOGIN_H */
