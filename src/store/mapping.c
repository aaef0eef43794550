/*
 * mapping.c
 *		Moves structs to and from rows, matching fields to columns by name.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "store/call_detail.h"
#include "store/installation.h"
#include "store/mapping.h"
#include "store/record.h"
#include "util/amount.h"
#include "util/text.h"

#define MEMBER(type, record, field) (*(type *) ((char *) (record) + (field)->offset))

static const Oid column_types[] = {
	[FIELD_BOOL] = BOOLOID,		   [FIELD_INT] = INT8OID,
	[FIELD_ID] = INT8OID,		   [FIELD_COUNT] = INT8OID,
	[FIELD_REVISION] = INT8OID,	   [FIELD_ROLE] = REGROLEOID,
	[FIELD_TEXT] = TEXTOID,		   [FIELD_JSON] = JSONOID,
	[FIELD_FIXED_JSON] = JSONOID,  [FIELD_DETAIL] = JSONOID,
	[FIELD_NUMERIC] = NUMERICOID,  [FIELD_ENUM] = TEXTOID,
	[FIELD_TIME] = TIMESTAMPTZOID, [FIELD_REQUIRED_TIME] = TIMESTAMPTZOID,
};

/* Fields are listed mostly in the table's order, so the search starts after the last match. */
static const Field *
field_for(const Mapping *mapping, Form_pg_attribute column, const Field *last)
{
	int first = last ? (int) (last - mapping->fields) + 1 : 0;

	for (int i = 0; i < mapping->field_count && !column->attisdropped; i++)
	{
		const Field *field = &mapping->fields[(first + i) % mapping->field_count];
		Oid type = column_types[field->type];

		if (strcmp(field->column, NameStr(column->attname)) != 0)
			continue;
		if (column->atttypid == type || (type == JSONOID && column->atttypid == JSONBOID))
			return field;

		/*
		 * The table lacks a derived field's column, so a user may have given the name to
		 * another.
		 */
		if (!field->is_derived)
			elog(ERROR, "column \"%s\" of \"%s\" is not of type %s", field->column, mapping->table,
				 format_type_be(type));
	}
	return NULL;
}

static const Field **
match_columns(const Mapping *mapping, TupleDesc descriptor)
{
	const Field **fields = palloc(descriptor->natts * sizeof(Field *));
	const Field *last = NULL;

	for (int i = 0; i < descriptor->natts; i++)
	{
		fields[i] = field_for(mapping, TupleDescAttr(descriptor, i), last);
		last = fields[i] ? fields[i] : last;
	}
	return fields;
}

static void
report_missing_column(const Mapping *mapping, TupleDesc descriptor)
{
	for (const Field *field = mapping->fields; field < mapping->fields + mapping->field_count;
		 field++)
	{
		if (!field->is_derived && SPI_fnumber(descriptor, field->column) <= 0)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
					errmsg("column \"%s\" of relation \"harness.%s\" does not exist", field->column,
						   mapping->table));
	}
}

const Field **
mapping_columns(const Mapping *mapping, TupleDesc descriptor)
{
	const Field **fields = match_columns(mapping, descriptor);
	int missing = 0;

	for (int i = 0; i < mapping->field_count; i++)
		missing += !mapping->fields[i].is_derived;
	for (int i = 0; i < descriptor->natts; i++)
	{
		if (fields[i] && fields[i]->is_derived)
			fields[i] = NULL;
		missing -= fields[i] != NULL;
	}
	if (missing > 0 && !installation_awaits_update())
		report_missing_column(mapping, descriptor);
	return fields;
}

static int
enum_value(const Field *field, const char *name)
{
	for (int i = 0; field->names[i]; i++)
	{
		if (strcmp(field->names[i], name) == 0)
			return i;
	}
	elog(ERROR, "unrecognized %s \"%s\"", field->column, name);
}

static void
read_field(const Field *field, Datum value, bool isnull, void *record)
{
	char *string;

	switch (field->type)
	{
		case FIELD_BOOL:
			MEMBER(bool, record, field) = !isnull && DatumGetBool(value);
			break;
		case FIELD_INT:
		case FIELD_REVISION:
		case FIELD_ID:
		case FIELD_COUNT:
		case FIELD_TIME:
		case FIELD_REQUIRED_TIME:
			MEMBER(int64, record, field) = isnull ? 0 : DatumGetInt64(value);
			break;
		case FIELD_ROLE:
			MEMBER(Oid, record, field) = isnull ? InvalidOid : DatumGetObjectId(value);
			break;
		case FIELD_TEXT:
			MEMBER(char *, record, field) = isnull ? NULL : TextDatumGetCString(value);
			break;
		case FIELD_NUMERIC:
			MEMBER(Numeric, record, field) = isnull ? NULL : DatumGetNumericCopy(value);
			break;
		case FIELD_JSON:
		case FIELD_FIXED_JSON:
			string = isnull ? NULL : TextDatumGetCString(value);
			MEMBER(Json *, record, field) = string ? json_parse_stored(string) : NULL;
			if (string)
				pfree(string);
			break;
		case FIELD_DETAIL:
			MEMBER(CallDetail, record, field) = call_detail_from_json(
				isnull ? NULL : json_parse_stored(TextDatumGetCString(value)));
			break;
		case FIELD_ENUM:
			string = TextDatumGetCString(value);
			MEMBER(int, record, field) = enum_value(field, string);
			pfree(string);
			break;
	}
}

void
mapping_set(const Field **fields, int count, const Datum *values, const bool *nulls, void *record)
{
	for (int i = 0; i < count; i++)
	{
		if (fields[i])
			read_field(fields[i], values[i], nulls[i], record);
	}
	*(RowState *) record = (RowState){.stored = true};
}

void
mapping_read(const Mapping *mapping, const Rows *rows, int row, void *record)
{
	Datum values[MaxTupleAttributeNumber];
	bool nulls[MaxTupleAttributeNumber];
	const Field **fields = match_columns(mapping, rows->descriptor);

	heap_deform_tuple(rows->tuples[row], rows->descriptor, values, nulls);
	mapping_set(fields, rows->descriptor->natts, values, nulls, record);
	pfree(fields);
}

List *
mapping_read_all(const Mapping *mapping, const Rows *rows, size_t size)
{
	List *records = NIL;

	for (int i = 0; i < rows->count; i++)
	{
		records = lappend(records, palloc0(size));
		mapping_read(mapping, rows, i, llast(records));
	}
	return records;
}

static NullableDatum
json_datum(const Json *json, Oid type)
{
	if (json == NULL)
		return PARAM_NULL;
	if (type == JSONBOID)
		return PARAM(JsonbPGetDatum(json_to_jsonb(json)));
	return param_text(json_write(json));
}

static NullableDatum
field_datum(const Field *field, const void *record, Oid type)
{
	switch (field->type)
	{
		case FIELD_BOOL:
			return PARAM(BoolGetDatum(MEMBER(bool, record, field)));
		case FIELD_INT:
		case FIELD_REVISION:
		case FIELD_REQUIRED_TIME:
			return PARAM_INT(MEMBER(int64, record, field));
		case FIELD_ID:
		case FIELD_COUNT:
		case FIELD_TIME:
			return MEMBER(int64, record, field) ? PARAM_INT(MEMBER(int64, record, field))
												: PARAM_NULL;
		case FIELD_ROLE:
			return PARAM(ObjectIdGetDatum(MEMBER(Oid, record, field)));
		case FIELD_TEXT:
			return param_text(MEMBER(char *, record, field));
		case FIELD_NUMERIC:
			return MEMBER(Numeric, record, field)
					   ? PARAM(NumericGetDatum(MEMBER(Numeric, record, field)))
					   : PARAM_NULL;
		case FIELD_JSON:
		case FIELD_FIXED_JSON:
			return json_datum(MEMBER(Json *, record, field), type);
		case FIELD_DETAIL:
			return json_datum(call_detail_to_json(&MEMBER(CallDetail, record, field)), type);
		case FIELD_ENUM:
			return param_text(field->names[MEMBER(int, record, field)]);
	}
	pg_unreachable();
}

void
mapping_values(const Field **fields, TupleDesc descriptor, const void *record, bool skip_fixed,
			   Datum *values, bool *nulls)
{
	for (int i = 0; i < descriptor->natts; i++)
	{
		NullableDatum datum = PARAM_NULL;

		if (fields[i] && !(skip_fixed && fields[i]->type == FIELD_FIXED_JSON))
			datum = field_datum(fields[i], record, TupleDescAttr(descriptor, i)->atttypid);
		values[i] = datum.value;
		nulls[i] = datum.isnull;
	}
}

Datum
mapping_form_row(const Field **fields, TupleDesc descriptor, const void *record)
{
	Datum *values = palloc(descriptor->natts * sizeof(Datum));
	bool *nulls = palloc(descriptor->natts * sizeof(bool));

	mapping_values(fields, descriptor, record, false, values, nulls);
	return HeapTupleGetDatum(heap_form_tuple(descriptor, values, nulls));
}

Datum
mapping_form(const Mapping *mapping, const char *relation, const void *record)
{
	TupleDesc descriptor =
		lookup_rowtype_tupdesc(get_rel_type_id(installation_relation(relation)), -1);
	Datum row = mapping_form_row(match_columns(mapping, descriptor), descriptor, record);

	ReleaseTupleDesc(descriptor);
	return row;
}

static size_t
member_size(FieldType type)
{
	switch (type)
	{
		case FIELD_BOOL:
			return sizeof(bool);
		case FIELD_ENUM:
			return sizeof(int);
		case FIELD_ROLE:
			return sizeof(Oid);
		case FIELD_DETAIL:
			return sizeof(CallDetail);
		case FIELD_INT:
		case FIELD_ID:
		case FIELD_COUNT:
		case FIELD_REVISION:
		case FIELD_TIME:
		case FIELD_REQUIRED_TIME:
			return sizeof(int64);
		case FIELD_TEXT:
		case FIELD_JSON:
		case FIELD_FIXED_JSON:
		case FIELD_NUMERIC:
			return sizeof(void *);
	}
	pg_unreachable();
}

bool
mapping_is_same(const Mapping *mapping, const void *a, const void *b)
{
	for (int i = 0; i < mapping->field_count; i++)
	{
		const Field *field = &mapping->fields[i];

		if (memcmp(&MEMBER(char, a, field), &MEMBER(char, b, field), member_size(field->type)) != 0)
			return false;
	}
	return true;
}

void
mapping_own(const Mapping *mapping, void *record)
{
	for (int i = 0; i < mapping->field_count; i++)
	{
		const Field *field = &mapping->fields[i];

		if (field->type == FIELD_TEXT)
			MEMBER(char *, record, field) = text_copy(MEMBER(char *, record, field));
		else if (field->type == FIELD_JSON || field->type == FIELD_FIXED_JSON)
			MEMBER(Json *, record, field) = json_copy(MEMBER(Json *, record, field));
		else if (field->type == FIELD_DETAIL)
			call_detail_add(&MEMBER(CallDetail, record, field), &MEMBER(CallDetail, record, field));
		else if (field->type == FIELD_NUMERIC)
			MEMBER(Numeric, record, field) = amount_copy(MEMBER(Numeric, record, field));
	}
}
