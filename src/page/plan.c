/*
 * plan.c
 *		The plan as a graph, in SVG.
 *
 * A step stands one row below the lowest of those that it comes after.  In a
 * large plan, neighbours with the same outcome share a box, so that the rest stand out.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "definition/contract.h"
#include "page/page.h"
#include "util/text.h"

#define MOST_STEPS_UNFOLDED 12
#define MOST_IN_A_ROW 4

#define BOX_WIDTH 230
#define BOX_HEIGHT 46
#define COLUMN_GAP 16
#define ROW_GAP 24
#define MARGIN 24
#define LINE_COLUMNS 30

typedef struct Box Box;

/* An entry of the report's "plan". */
typedef struct Vertex
{
	const Json *entry;
	const char *key;
	const char *status;
	List *after; /* of Vertex */
	int layer;	 /* -1 until it is known */
	Box *box;
} Vertex;

struct Box
{
	List *vertices;
	List *after; /* of Box */
	int row;
	int x;
};

/* Finds a step by its key in this version of the plan, or else in an earlier version. */
static Vertex *
find_vertex(const List *vertices, const char *key, int64 version)
{
	foreach_newest(Vertex, vertex, vertices)
	{
		if (json_get_int(vertex->entry, "plan_version", 0) <= version &&
			text_equal(vertex->key, key))
			return vertex;
	}
	return NULL;
}

static int
layer_of(Vertex *vertex)
{
	check_stack_depth();
	if (vertex->layer >= 0)
		return vertex->layer;
	vertex->layer = 0;
	foreach_ptr(Vertex, earlier, vertex->after)
		vertex->layer = Max(vertex->layer, layer_of(earlier) + 1);
	return vertex->layer;
}

static List *
read_vertices(const Page *page)
{
	List *vertices = NIL;

	json_foreach(entry, json_get(page->report, "plan"))
	{
		Vertex *vertex = palloc(sizeof(Vertex));

		*vertex = (Vertex){entry, json_get_string(entry, "key"), json_get_string(entry, "status"),
						   .layer = -1};
		if (json_get_int(entry, "run_id", 0) == page->run->id)
			vertices = lappend(vertices, vertex);
	}
	foreach_ptr(Vertex, vertex, vertices)
	{
		json_foreach(key, json_get(vertex->entry, "after"))
		{
			Vertex *earlier =
				find_vertex(vertices, key->text, json_get_int(vertex->entry, "plan_version", 0));

			if (earlier)
				vertex->after = lappend(vertex->after, earlier);
		}
	}
	return vertices;
}

/* A list of lists of Vertex. */
static List *
sort_into_layers(const List *vertices)
{
	List *layers = NIL;

	foreach_ptr(Vertex, vertex, vertices)
	{
		ListCell *cell;

		while (list_length(layers) <= layer_of(vertex))
			layers = lappend(layers, NIL);
		cell = list_nth_cell(layers, vertex->layer);
		lfirst(cell) = lappend(lfirst(cell), vertex);
	}
	return layers;
}

static bool
fared_alike(const Vertex *a, const Vertex *b)
{
	return text_equal(a->status, b->status) && !text_equal(a->status, "failed") &&
		   json_get_int(a->entry, "repairs", 0) == 0 && json_get_int(b->entry, "repairs", 0) == 0 &&
		   json_equal(json_get(a->entry, "plan_version"), json_get(b->entry, "plan_version"));
}

static bool
all_fared_like(const List *vertices, const Box *box)
{
	foreach_ptr(const Vertex, vertex, vertices)
	{
		if (!fared_alike(vertex, linitial(box->vertices)))
			return false;
	}
	return true;
}

/* Returns the row, which has a new box unless the step could share one. */
static List *
put_in_row(List *row, Vertex *vertex, bool may_share)
{
	foreach_ptr(Box, box, may_share ? row : NIL)
	{
		if (fared_alike(vertex, linitial(box->vertices)))
			vertex->box = box;
	}
	if (vertex->box == NULL)
	{
		vertex->box = palloc0(sizeof(Box));
		row = lappend(row, vertex->box);
	}
	vertex->box->vertices = lappend(vertex->box->vertices, vertex);
	return row;
}

/* A list of lists of Box. */
static List *
make_rows(const List *vertices)
{
	bool is_large = list_length(vertices) > MOST_STEPS_UNFOLDED;
	List *rows = NIL;

	foreach_ptr(List, layer, sort_into_layers(vertices))
	{
		List *above = rows ? llast(rows) : NIL;
		bool joins = is_large && list_length(above) == 1 && all_fared_like(layer, linitial(above));
		List *row = joins ? above : NIL;

		foreach_ptr(Vertex, vertex, layer)
			row = put_in_row(row, vertex, is_large || list_length(layer) > MOST_IN_A_ROW);
		if (!joins)
			rows = lappend(rows, row);
	}
	foreach_ptr(Vertex, vertex, vertices)
	{
		foreach_ptr(const Vertex, earlier, vertex->after)
		{
			if (earlier->box != vertex->box)
				vertex->box->after = list_append_unique_ptr(vertex->box->after, earlier->box);
		}
	}
	return rows;
}

/* Centres each row, and returns the width of the whole. */
static int
place_boxes(const List *rows)
{
	const int pitch = BOX_WIDTH + COLUMN_GAP;
	int columns = 0;
	int number = 0;

	foreach_ptr(const List, row, rows)
		columns = Max(columns, list_length(row));
	foreach_ptr(const List, row, rows)
	{
		int x = MARGIN + (columns - list_length(row)) * pitch / 2;

		foreach_ptr(Box, box, row)
		{
			box->row = number;
			box->x = x;
			x += pitch;
		}
		number++;
	}
	return 2 * MARGIN + columns * pitch - COLUMN_GAP;
}

static int
top_of(const Box *box)
{
	return 2 + box->row * (BOX_HEIGHT + ROW_GAP);
}

/* An edge that passes rows goes round them, by the nearer margin. */
static void
write_edge(Html *html, const Box *from, const Box *to, int width)
{
	int x1 = from->x + BOX_WIDTH / 2;
	int x2 = to->x + BOX_WIDTH / 2;
	int y1 = top_of(from) + BOX_HEIGHT;
	int y2 = top_of(to);

	if (to->row == from->row + 1)
		html_put(html, "<path class=\"edge\" d=\"M%d %dC%d %d %d %d %d %dv6\"/>", x1, y1, x1,
				 y2 - 8, x2, y1 + 2, x2, y2 - 6);
	else
		html_put(html, "<path class=\"edge\" d=\"M%d %dv6H%dV%dH%dV%d\"/>", x1, y1,
				 x1 + x2 < width ? MARGIN / 2 : width - MARGIN / 2, y2 - ROW_GAP / 2, x2, y2);
}

/* SVG does not wrap or cut text. */
static const char *
one_line(const char *text)
{
	const char *end = text;

	for (int columns = 0; *end && columns < LINE_COLUMNS; end += pg_mblen(end))
		columns += Max(pg_dsplen(end), 1);
	return *end ? psprintf("%s\xE2\x80\xA6", pnstrdup(text, end - text)) : text;
}

static const char *
caption_of(const Box *box, bool names_version)
{
	const Vertex *first = linitial(box->vertices);
	int64 repairs = json_get_int(first->entry, "repairs", 0);
	StringInfo caption = makeStringInfo();

	appendStringInfoString(caption, first->status);
	if (repairs > 0)
		appendStringInfo(caption, ", " INT64_FORMAT " %s", repairs,
						 repairs == 1 ? "repair" : "repairs");
	if (names_version)
		appendStringInfo(caption, ", plan " INT64_FORMAT,
						 json_get_int(first->entry, "plan_version", 0));
	if (json_get(first->entry, "agent") && list_length(box->vertices) == 1)
		appendStringInfo(caption, ", by %s", json_get_string(first->entry, "agent"));
	return caption->data;
}

static bool
is_in_timeline(const Page *page, int64 step_id)
{
	foreach_ptr(const Span, span, page->timeline->spans)
	{
		if (span->step && span->step->id == step_id)
			return true;
	}
	return false;
}

static void
write_box(const Page *page, const Box *box)
{
	Html *html = page->html;
	const Vertex *first = linitial(box->vertices);
	int64 id = json_get_int(first->entry, "id", 0);
	const List *steps = page->run->steps;
	bool was_replanned = steps && ((const Step *) linitial(steps))->plan_version !=
									  ((const Step *) llast(steps))->plan_version;
	const char *title = list_length(box->vertices) == 1
							? psprintf("%s: %s", first->key, json_get_string(first->entry, "title"))
							: psprintf("%d steps: %s to %s", list_length(box->vertices), first->key,
									   ((const Vertex *) llast(box->vertices))->key);

	html_put(html, "<a class=\"box %s %s\" transform=\"translate(%d %d)\"",
			 text_equal(first->status, "pending") ? "plain" : page_tone(first->status),
			 text_equal(first->status, "running") ? "current" : "", box->x, top_of(box));
	if (is_in_timeline(page, id))
		html_put(html, " href=\"#step-" INT64_FORMAT "\"", id);
	html_put(html, "><title>%s</title>", title);
	if (list_length(box->vertices) > 1)
		html_put(html, "<rect x=\"4\" y=\"4\" width=\"%d\" height=\"%d\" rx=\"6\"/>", BOX_WIDTH,
				 BOX_HEIGHT);
	html_put(html,
			 "<rect width=\"%d\" height=\"%d\" rx=\"6\"/><svg width=\"%d\" height=\"%d\">"
			 "<text x=\"10\" y=\"19\">%s</text>"
			 "<text class=\"caption\" x=\"10\" y=\"36\">%s</text></svg></a>",
			 BOX_WIDTH, BOX_HEIGHT, BOX_WIDTH - 4, BOX_HEIGHT, one_line(title),
			 one_line(caption_of(box, was_replanned)));
}

void
page_plan(const Page *page)
{
	Html *html = page->html;
	List *rows = make_rows(read_vertices(page));
	int width = place_boxes(rows);

	if (rows == NIL)
		return;
	html_put(html,
			 "<section id=\"plan\"><h2>Plan</h2><div class=\"scroll\"><svg width=\"%d\" "
			 "height=\"%d\"><marker id=\"arrow\" markerWidth=\"5\" markerHeight=\"5\" refX=\"4.5\" "
			 "refY=\"2.5\" orient=\"auto\"><path d=\"M0 0L5 2.5L0 5z\"/></marker>",
			 width, list_length(rows) * (BOX_HEIGHT + ROW_GAP) - ROW_GAP + 8);
	foreach_ptr(const List, row, rows)
	{
		foreach_ptr(const Box, box, row)
		{
			foreach_ptr(const Box, earlier, box->after)
				write_edge(html, earlier, box, width);
			write_box(page, box);
		}
	}
	html_put(html, "</svg></div></section>\n");
}
