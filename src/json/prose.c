/*
 * prose.c
 *		Finds the JSON that a model has put amid sentences.
 *
 * A model may write broken JSON with a valid part, or one value and then a
 * correction.  Picking a value from either would be a guess.  So a value is
 * taken only if all the rest of the text is prose.
 */
#include "postgres.h"

#include "json/prose.h"

/* Just past the bracket that closes the one at "start", or NULL. */
static const char *
end_of_brackets(const char *start)
{
	bool in_string = false;
	int depth = 0;

	for (const char *c = start; *c; c++)
	{
		if (in_string && c[0] == '\\' && c[1] != '\0')
			c++;
		else if (*c == '"')
			in_string = !in_string;
		else if (!in_string && (*c == '{' || *c == '['))
			depth++;
		else if (!in_string && (*c == '}' || *c == ']') && --depth == 0)
			return c + 1;
	}
	return NULL;
}

/* Are these brackets ordinary prose, such as [sic] or {name}? */
static bool
is_prose(const char *start, const char *end)
{
	return start + 1 + strcspn(start + 1, *start == '{' ? "{[\":}" : "{[\",]") == end - 1;
}

/* Within a sentence, [1] may be a footnote, [ ] a box to tick, and {} a placeholder. */
static bool
may_be_punctuation(const char *text, const char *at, const Json *value)
{
	bool is_footnote = json_is(value, JSON_KIND_ARRAY) && json_length(value) == 1 &&
					   json_is(json_at(value, 0), JSON_KIND_NUMBER);

	while (at > text && strchr(" \t`*", at[-1]) != NULL)
		at--;
	return (is_footnote || json_length(value) == 0) && at > text && strchr(":\n", at[-1]) == NULL;
}

Json *
json_find_in_prose(const char *text, const char *openers)
{
	const char *start = text;
	Json *found = NULL;
	bool is_certain = false;

	while ((text = strpbrk(text, "{[]}")) != NULL)
	{
		const char *end = *text == '{' || *text == '[' ? end_of_brackets(text) : NULL;
		Json *value = end ? json_parse(text, end - text, NULL) : NULL;

		if (end == NULL || (value == NULL && !is_prose(text, end)))
			return NULL;
		if (value != NULL && strchr(openers, *text) != NULL)
		{
			if (found != NULL && !json_equal(found, value))
				return NULL;
			found = value;
			is_certain |= !may_be_punctuation(start, text, value);
		}
		text = end;
	}
	return is_certain ? found : NULL;
}

Json *
json_parse_written(const char *text, const char **problem)
{
	Json *json = json_parse_fenced(text, problem);
	const char *quoted = json_as_string(json);
	Json *inner = quoted ? json_parse(quoted, strlen(quoted), NULL) : NULL;

	if (json_is(inner, JSON_KIND_OBJECT))
		return inner;
	return json ? json : json_find_in_prose(text, "{");
}
