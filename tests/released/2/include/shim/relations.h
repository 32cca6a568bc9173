/* How events belong together where their nesting on a thread does not say it. */
#ifndef SHIM_RELATIONS_H
#define SHIM_RELATIONS_H

/* Numbers on the pieces of a frame within which a range begins or ends. Each piece is a call. */
#define SHIM_KEY_CONTINUES "continues" /* 1 on all but the last */
#define SHIM_KEY_WHOLE_NS "whole ns"   /* on the last: the length of them all */

/* Numbers on a rank's part in a collective that runs beside the program, on a device or on a thread
 * of its own. The event's kind is communication. */
#define SHIM_KEY_COLLECTIVE_ID "collective id" /* equal on all parts; 0 if they cannot be told */
#define SHIM_KEY_COLLECTIVE_MEMBERS "collective members"
#define SHIM_KEY_COLLECTIVE_PATTERN "collective pattern" /* shim_pattern */

#endif
