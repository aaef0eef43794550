/*
 * printable.h
 *		Text from outside, made fit to be shown to a person.
 */
#ifndef HARNESS_REPORT_PRINTABLE_H
#define HARNESS_REPORT_PRINTABLE_H

/* A copy of at most "limit" bytes, with a space for each control character not among "kept". */
extern char *printable(const char *text, size_t limit, const char *kept);

#endif /* HARNESS_REPORT_PRINTABLE_H */
