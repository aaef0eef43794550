/*
 * function.c
 *		The functions that a model's query may call.
 *
 * Volatility is no guide: table_to_xml() is STABLE and reads any table.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_cast.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "query/internal.h"
#include "util/settings.h"
#include "util/text.h"

#define NOT_ALLOWED_HINT                                                                           \
	"Use PostgreSQL's own operators, aggregates and functions on numbers, text, dates, arrays and JSON. An administrator can allow others in \"harness.query_functions\"."

/* Each name stands between spaces, and covers all of its built-in overloads. */
static const char builtin_names[] =
	" "
	/* aggregates */
	"any_value array_agg avg bit_and bit_or bit_xor bool_and bool_or corr count covar_pop "
	"covar_samp every max min mode percentile_cont percentile_disc range_agg "
	"range_intersect_agg regr_avgx regr_avgy regr_count regr_intercept regr_r2 regr_slope "
	"regr_sxx regr_sxy regr_syy stddev stddev_pop stddev_samp string_agg sum var_pop var_samp "
	"variance "
	/* window functions */
	"cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank "
	"row_number "
	/* numbers */
	"abs acos acosd acosh asin asind asinh atan atan2 atan2d atand atanh cbrt ceil ceiling cos "
	"cosd cosh cot cotd degrees div erf erfc exp floor gamma gcd lcm lgamma ln log log10 "
	"min_scale mod pi pow power radians random random_normal round scale sign sin sind sinh "
	"sqrt tan tand tanh trim_scale trunc width_bucket "
	/* strings */
	"ascii bit_count bit_length btrim casefold char_length character_length chr concat "
	"concat_ws convert_from convert_to crc32 decode encode format get_bit get_byte initcap "
	"is_normalized left length like_escape lower lpad ltrim md5 normalize octet_length overlay "
	"pg_size_pretty position quote_ident quote_literal quote_nullable regexp_count regexp_instr "
	"regexp_like regexp_match regexp_matches regexp_replace regexp_split_to_array "
	"regexp_split_to_table regexp_substr repeat replace reverse right rpad rtrim sha224 sha256 "
	"sha384 sha512 similar_to_escape split_part starts_with string_to_array string_to_table "
	"strpos substr substring to_bin to_char to_hex to_number to_oct translate unistr upper "
	/* dates and times */
	"age clock_timestamp date_add date_bin date_part date_subtract date_trunc extract isfinite "
	"justify_days justify_hours justify_interval make_date make_interval make_time "
	"make_timestamp make_timestamptz now overlaps statement_timestamp timezone to_date "
	"to_timestamp transaction_timestamp "
	/* arrays and series */
	"array_append array_cat array_dims array_fill array_length array_lower array_ndims "
	"array_position array_positions array_prepend array_remove array_replace array_reverse "
	"array_sample array_shuffle array_sort array_to_string array_upper cardinality "
	"generate_series generate_subscripts trim_array unnest "
	/* ranges */
	"datemultirange daterange int4multirange int4range int8multirange int8range isempty "
	"lower_inc lower_inf multirange nummultirange numrange range_merge tsmultirange tsrange "
	"tstzmultirange tstzrange upper_inc upper_inf "
	/* JSON; not json_populate_record(), which converts to any type without naming it */
	"array_to_json row_to_json to_json to_jsonb json_agg jsonb_agg json_agg_strict "
	"jsonb_agg_strict json_array_elements jsonb_array_elements json_array_elements_text "
	"jsonb_array_elements_text json_array_length jsonb_array_length json_build_array "
	"jsonb_build_array json_build_object jsonb_build_object json_each jsonb_each json_each_text "
	"jsonb_each_text json_extract_path jsonb_extract_path json_extract_path_text "
	"jsonb_extract_path_text json_object jsonb_object json_object_agg jsonb_object_agg "
	"json_object_agg_strict jsonb_object_agg_strict json_object_agg_unique "
	"jsonb_object_agg_unique json_object_agg_unique_strict jsonb_object_agg_unique_strict "
	"json_object_keys jsonb_object_keys json_strip_nulls jsonb_strip_nulls json_to_record "
	"jsonb_to_record json_to_recordset jsonb_to_recordset json_typeof jsonb_typeof jsonb_exists "
	"jsonb_insert jsonb_path_exists jsonb_path_exists_tz jsonb_path_match jsonb_path_match_tz "
	"jsonb_path_query jsonb_path_query_array jsonb_path_query_array_tz jsonb_path_query_first "
	"jsonb_path_query_first_tz jsonb_path_query_tz jsonb_pretty jsonb_set jsonb_set_lax "
	/* full-text search; not ts_stat() or ts_rewrite(), which run SQL */
	"numnode phraseto_tsquery plainto_tsquery setweight strip to_tsquery to_tsvector "
	"ts_headline ts_rank ts_rank_cd tsvector_to_array websearch_to_tsquery "
	/* network addresses and geometry */
	"abbrev area box broadcast center circle family host hostmask masklen netmask network point "
	"polygon radius set_masklen "
	/* the rest; the last two are for TABLESAMPLE */
	"enum_first enum_last enum_range gen_random_uuid num_nonnulls num_nulls pg_typeof "
	"uuid_extract_timestamp uuid_extract_version bernoulli system ";

/* What initdb made, and not what a superuser put into pg_catalog later. */
static bool
is_builtin(Oid object)
{
	return object < FirstNormalObjectId;
}

static bool
implements_builtin_cast(Oid function)
{
	Oid *arguments;
	int count;
	Oid result = get_func_signature(function, &arguments, &count);
	HeapTuple tuple;
	bool implements;

	if (count == 0)
		return false;
	tuple =
		SearchSysCache2(CASTSOURCETARGET, ObjectIdGetDatum(arguments[0]), ObjectIdGetDatum(result));
	if (!HeapTupleIsValid(tuple))
		return false;
	implements = is_builtin(((Form_pg_cast) GETSTRUCT(tuple))->oid) &&
				 ((Form_pg_cast) GETSTRUCT(tuple))->castfunc == function;
	ReleaseSysCache(tuple);
	return implements;
}

/* An entry is "name" (on the search path), "schema.name" or "schema.*". */
static bool
entry_names_function(const char *entry, Oid function)
{
	List *parts = query_split_name(entry);
	const char *name = get_func_name(function);

	if (list_length(parts) == 1)
		return text_equal(linitial(parts), name) && FunctionIsVisible(function);
	return parts != NIL &&
		   text_equal(linitial(parts), get_namespace_name(get_func_namespace(function))) &&
		   (text_equal(lsecond(parts), "*") || text_equal(lsecond(parts), name));
}

bool
query_function_is_allowed(Oid function)
{
	List *entries;

	if (is_builtin(function) && (strstr(builtin_names, psprintf(" %s ", get_func_name(function))) ||
								 implements_builtin_cast(function)))
		return true;

	/* The setting's check hook has vouched for the syntax. */
	(void) SplitGUCList(pstrdup(harness_query_functions), ',', &entries);
	foreach_ptr(const char, entry, entries)
	{
		if (entry_names_function(entry, function))
			return true;
	}
	return false;
}

void
query_check_function(Oid function)
{
	if (!query_function_is_allowed(function))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("function %s is not allowed in a query", format_procedure(function)),
				errhint(NOT_ALLOWED_HINT));
}

/*
 * For a call that may come from an operator, whose function is not on the list.  So any
 * immutable built-in function passes too.
 */
void
query_check_callee(Oid function)
{
	if (!is_builtin(function) || func_volatile(function) != PROVOLATILE_IMMUTABLE)
		query_check_function(function);
}

/* Built-in operators only compute. */
void
query_check_operator(Oid operator)
{
	if (!is_builtin(operator) && !query_function_is_allowed(get_opcode(operator)))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("operator %s is not allowed in a query", format_operator(operator)),
				errdetail("It calls function %s.", format_procedure(get_opcode(operator))),
				errhint(NOT_ALLOWED_HINT));
}
