/*
 * template.c
 *		Text with placeholders.
 */
#include "postgres.h"

#include "json/template.h"
#include "util/text.h"

#define NAME_CHARACTERS ASCII_ALPHANUMERIC "_-"

/* The name of the placeholder that starts there, or NULL. */
static char *
name_at(const char *text)
{
	size_t length = text[0] == '{' ? strspn(text + 1, NAME_CHARACTERS) : 0;

	return length > 0 && text[length + 1] == '}' ? pnstrdup(text + 1, length) : NULL;
}

List *
template_names(const char *text)
{
	List *names = NIL;

	for (; *text; text++)
	{
		char *name = name_at(text);

		if (name != NULL)
			names = lappend(names, name);
	}
	return names;
}

bool
template_has_stray_brace(const char *text)
{
	for (; *text; text++)
	{
		const char *name = name_at(text);

		if (name != NULL)
			text += strlen(name) + 1;
		else if (*text == '{' || *text == '}')
			return true;
	}
	return false;
}

char *
template_fill(const char *text, const Json *values, char *(*escape)(const char *) )
{
	StringInfoData out;

	initStringInfo(&out);
	while (*text)
	{
		const char *name = name_at(text);
		const char *value = name ? json_display(json_member(values, name)) : NULL;

		if (name == NULL)
			appendStringInfoChar(&out, *text++);
		else
		{
			appendStringInfoString(&out, escape ? escape(value) : value);
			text += strlen(name) + strlen("{}");
		}
	}
	return out.data;
}
