/* JSON, written as it is made. The caller nests the calls properly. */
#ifndef ANALYSIS_UTIL_JSON_H
#define ANALYSIS_UTIL_JSON_H

#include <stdbool.h>

#include "analysis/util/writer.h"

/* Set `out', and zero the rest. */
struct json {
	struct writer *out;
	bool after_value; /* so the next key or value needs a comma */
	bool new_line;
};

/* The bracket is one of "{[" to open, and of "}]" to close. */
void json_open(struct json *json, char bracket);
void json_close(struct json *json, char bracket);
/* Starts a member, and returns `json' for its value. The name is not escaped.
 */
struct json *json_key(struct json *json, const char *name);
/* Breaks the line before the next key or value, unless that is the first. */
void json_new_line(struct json *json);

/* Escaped as text_put_json() does. NULL gives null. */
void json_text(struct json *json, const char *text);
void json_u64(struct json *json, uint64_t value);
/* Gives null unless it is `known'. */
void json_u64_if(struct json *json, bool known, uint64_t value);
/* A string in hex, as a double cannot hold it. 0 gives null. */
void json_address(struct json *json, uint64_t address);
void json_i64(struct json *json, int64_t value);
/* What is not finite gives null. LC_NUMERIC must be "C". */
void json_double(struct json *json, double value);
void json_bool(struct json *json, bool value);
void json_none(struct json *json);
/* Starts a value that the caller writes itself, to what this returns. */
struct writer *json_raw(struct json *json);

#endif
