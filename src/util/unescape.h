/*
 * unescape.h
 *		Reads a character through the escapes of URLs, JSON and HTML.
 */
#ifndef HARNESS_UTIL_UNESCAPE_H
#define HARNESS_UTIL_UNESCAPE_H

#define NO_CHARACTER (-1)

typedef struct Unescaped
{
	int value;		  /* NO_CHARACTER at the end of the text */
	int backslashes;  /* how many stood before it */
	bool is_cut;	  /* the text ends so soon that more of it could change the value */
	const char *rest; /* what follows it */
} Unescaped;

/* Passes over at most so many backslashes.  If there is another, it is the value. */
extern Unescaped unescape_character(const char *text, int max_backslashes);

#endif /* HARNESS_UTIL_UNESCAPE_H */
