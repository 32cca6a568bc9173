/* The report of the process stage. A plugin states each result once, and the host makes the
 * summary, the JSON, the page and the rows of `diff` and `check` from that. */
#ifndef SHIM_REPORT_H
#define SHIM_REPORT_H

#include <shim/plugin.h>

/* What a value is. That also says which member of shim_value holds it. */
enum shim_unit {
  SHIM_UNIT_TEXT = 0,
  SHIM_UNIT_FUNCTION = 1, /* text; if it is long, its template arguments go first */
  SHIM_UNIT_KERNEL = 2,   /* text; if it is long, its namespaces go first */
  SHIM_UNIT_BOOLEAN = 3,  /* this and the next five are integers */
  SHIM_UNIT_ID = 4,       /* such as a rank or a line */
  SHIM_UNIT_COUNT = 5,
  SHIM_UNIT_BYTES = 6,
  SHIM_UNIT_NS = 7,
  SHIM_UNIT_MOMENT_NS = 8,   /* since the run's start */
  SHIM_UNIT_BYTES_PER_S = 9, /* this and the next two are numbers */
  SHIM_UNIT_RATIO = 10,      /* 1 is shown as 100% */
  SHIM_UNIT_NUMBER = 11
};

enum shim_report_flag {
  /* Where a section, table, value or note is shown. JSON always has it. */
  SHIM_EXTRA = 1,      /* not in the summary, but with --show and on the page */
  SHIM_DETAIL = 2,     /* only on the page; of a column, only in an opened row */
  SHIM_UNCOMPARED = 4, /* not in `diff`; nor is an extra or a detail without `compared_as` */

  /* Of a value in a table. A name and its qualifiers find the same row in another run. */
  SHIM_NAMES = 1 << 3,
  SHIM_QUALIFIES = 1 << 4,
  SHIM_WEIGHS = 1 << 5,    /* rows are ranked and compared by it */
  SHIM_COUNTS = 1 << 6,    /* how often the row's thing happened, which `diff` shows too */
  SHIM_IF_VARIED = 1 << 7, /* the column is left out if all rows agree */
  SHIM_PARAGRAPH = 1 << 8, /* lines that stand for the whole row in text; the last one shown wins */

  /* Of any value. */
  SHIM_OPTIONAL = 1 << 9, /* zero is left blank; of a table, rows that weigh 0 need --all */
  SHIM_PART = 1 << 10,    /* it and the other parts of its row or section are drawn as one bar */
  SHIM_UNKNOWN = 1 << 11, /* it has no value: JSON lacks its key, and a table says "unknown" */

  /* Of a section: its figures come from a model. Of a boolean in a table: whether that row's do. */
  SHIM_SIMULATED = 1 << 12,
  SHIM_LEADS = 1 << 13,    /* of a section: it comes before the findings */
  SHIM_UNTITLED = 1 << 14, /* of a section: its text is plain enough without its title */
  SHIM_CAVEAT = 1 << 15,   /* of a note: the page lists it among the reasons to read with care */
  SHIM_IF_NAMED = 1 << 16, /* of a note: it is shown only if --show names its section */
  SHIM_ALWAYS = 1 << 17, /* of a section that a setting has asked for: --show cannot leave it out */

  /* Of a table, which the host otherwise ranks by weight. */
  SHIM_SORTED = 1 << 18,  /* the most important rows come first already */
  SHIM_ORDERED = 1 << 19, /* the order means something, and the heaviest rows are shown in it */
  /* A table in a row, whose three columns are a bin's start, its end and its height. */
  SHIM_HISTOGRAM = 1 << 20,
  /* Ordered depth first, and drawn as a flame graph. A row has "depth", and unless that is 0 also
   * "parent", the index of its parent's row. */
  SHIM_TREE = 1 << 21,
  SHIM_MATRIX = 1 << 22, /* its first two columns count from 0, and give a cell's row and column */

  /* With these, `diff` compares runs of different sizes. It uses the first compared section that
   * has SHIM_WORKERS, and shows that section's compared ratios for each run. */
  SHIM_WORKERS = 1 << 23, /* of a count: the run's size. Its title names the workers, as "ranks" */
  /* Of a time: the one that more workers should shorten. Of a boolean in a table: whether that
   * row's time is a part of it, which it otherwise is. */
  SHIM_SCALED = 1 << 24,
  SHIM_PER_WORKER = 1 << 25, /* of a time, or a compared table that times weigh: it is no sum */
  SHIM_SUMMED =
      1 << 26 /* of a compared table: in the text of `diff`, a per-worker one replaces it */
};

/* The section with this id opens every report, and says how far it can be trusted. */
#define SHIM_SECTION_TRUST "trust"
/* The host's own section, which has the findings of all plugins. */
#define SHIM_SECTION_ADVICE "advice"

typedef struct shim_section {
  uint32_t size;
  uint32_t flags;    /* shim_report_flag */
  const char* id;    /* what --show takes */
  const char* title; /* null for the id */
  /* The dotted paths in the JSON that it fills, separated by commas, so that `check` can do without
   * it if no rule reads them. Null if they are not known. */
  const char* keys;
} shim_section;

typedef struct shim_table {
  uint32_t size;
  uint32_t flags; /* shim_report_flag */
  const char* key;
  const char* title;       /* on the page; may be null */
  const char* compared_as; /* its key in `diff --json`; null for its path, joined by '_' */
} shim_table;

/* A figure of a section, or a cell of a table. The first cell with a key describes its column. */
typedef struct shim_value {
  uint32_t size;
  uint32_t flags; /* shim_report_flag */
  uint32_t unit;  /* shim_unit */
  const char* key;
  const char* title;       /* null for the key, without its unit and underscores */
  const char* compared_as; /* as in shim_table */
  const char* text;
  int64_t integer;
  double number;
} shim_value;

typedef struct shim_finding {
  uint32_t size;
  uint32_t flags;         /* SHIM_SIMULATED or 0 */
  const char* id;         /* stable, for scripts: "tiny-writes" */
  const char* title;      /* what is wrong, in a few words */
  int64_t stake_ns;       /* about what mending it could save; findings are ranked by this */
  const char* evidence;   /* measured facts, one on each line; the summary has the first */
  const char* suggestion; /* one sentence */
} shim_finding;

/* Something that the run did, and whose calls are in no figure. */
typedef struct shim_unseen {
  const char* kind; /* "process", "library", "function" or "bytes" */
  const char* what;
  const char* why;
  const char* remedy;
} shim_unseen;

#define SHIM_EXTENSION_REPORT "shim.report/1"

/* [process-hook] Everything is copied. Values go into the innermost open object, list or row, at
 * first the report itself. In a list, keys are ignored. A key that is taken is never replaced: the
 * later value gets the key "KEY@INSTANCE". Only the object "trust" is shared by all plugins. */
typedef struct shim_report {
  uint32_t size;
  /* These eight are for free-form results. A line is in every text; control characters are shown
   * as escapes. The values are in the JSON, and on the page if their key at the top has no
   * table or figure in it. */
  void (*add_line)(const shim_host* host, const char* text);
  void (*begin_object)(const shim_host* host, const char* key);
  void (*begin_list)(const shim_host* host, const char* key);
  void (*end)(const shim_host* host); /* also of a section, a table or a row */
  void (*add_string)(const shim_host* host, const char* key, const char* value);
  void (*add_integer)(const shim_host* host, const char* key, int64_t value);
  void (*add_number)(const shim_host* host, const char* key, double value);
  void (*add_boolean)(const shim_host* host, const char* key, bool value);

  /* Since ABI 1.1. */

  /* [setup] too. Whether anybody will look at the section, so that its work can be saved. */
  bool (*wants)(const shim_host* host, const shim_section* section);
  /* Returns false, and begins nothing, if it is not wanted. A section is no level of the JSON.
   * Tables, values and notes outside any are in a section named after the plugin's instance. */
  bool (*begin_section)(const shim_host* host, const shim_section* section);
  /* A list of rows, which may itself be in a row. */
  void (*begin_table)(const shim_host* host, const shim_table* table);
  /* Returns false, and begins nothing, if nobody will see the row. */
  bool (*begin_row)(const shim_host* host);
  void (*add_value)(const shim_host* host, const shim_value* value);
  /* A sentence, in the text and on the page. */
  void (*add_note)(const shim_host* host, const char* text, uint32_t flags);
  void (*add_finding)(const shim_host* host, const shim_finding* finding);
  /* A reason to doubt the figures. It goes into trust.warnings, and so fails `check`. */
  void (*warn)(const shim_host* host, const char* message);
  void (*add_unseen)(const shim_host* host, const shim_unseen* unseen);
  /* [setup] What the text shows unless --show or --all is given: ids separated by commas, and the
   * most rows of a table, with 0 for all. */
  void (*prefer)(const shim_host* host, const char* sections, uint32_t rows);
  /* Whether the user has asked for every row, so that a plugin should lift its own limits. */
  bool (*wants_all_rows)(const shim_host* host);
} shim_report;

#endif
