/* More roles of a shim_message, which tell what a call has to do with messages that it does not
 * itself send or receive. They have no bytes, and an id only where that is said. */
#ifndef SHIM_MESSAGES_H
#define SHIM_MESSAGES_H

#include <shim/record.h>
#include <string.h>

enum shim_message_side_role {
  /* This call posts a receive that a later one completes. A wildcard's peer or tag is -1. `members`
   * is a number of the process's own, other than 0, which the SHIM_MESSAGE_RECEIVED repeats. */
  SHIM_MESSAGE_POSTED = 6,
  SHIM_MESSAGE_WITHDRAWN = 7,  /* the receive with that number is cancelled, fails or is freed */
  SHIM_MESSAGE_PROBED = 8,     /* it finds the message with this id, and leaves it for later */
  SHIM_MESSAGE_UNFOLLOWED = 9, /* it completes something whose other side is not known */
  SHIM_MESSAGE_MEMBER = 10,    /* it makes this communicator, which has only some of the ranks */

  /* What a call needs in order to return. Readers get these only with one that is unfinished. */
  SHIM_MESSAGE_AWAITS_RECEIVE = 11,
  SHIM_MESSAGE_AWAITS_SEND = 12,      /* with an id if an earlier call has posted it */
  SHIM_MESSAGE_AWAITS_COLLECTIVE = 13 /* with its id */
};

static inline bool shim_is_awaited(const shim_message* message) {
  return message->role >= SHIM_MESSAGE_AWAITS_RECEIVE &&
         message->role <= SHIM_MESSAGE_AWAITS_COLLECTIVE;
}

/* Whether any has one of the roles of <shim/record.h>, for which bytes are counted. */
static inline bool shim_any_has_bytes(const shim_message* messages, uint64_t count) {
  for (uint64_t index = 0; index < count; ++index) {
    if (messages[index].role < SHIM_MESSAGE_POSTED) {
      return true;
    }
  }
  return false;
}

/* The most words that a SHIM_RECORD_MESSAGE takes. Most messages fit into a short form of three or
 * four, which docs/capture-format.md describes. */
#define SHIM_MESSAGE_WORDS (1 + sizeof(shim_message) / 8)

/* Writes the body of the message's shortest record, and returns the record's first word. */
static inline uint64_t shim_pack_message(const shim_message* message, uint64_t* body) {
  const uint64_t peer = (uint32_t)message->peer + 1U;
  const uint64_t tag = (uint32_t)message->tag + 1U;
  const uint64_t role = message->role;
  const uint64_t pattern = message->pattern;
  const uint64_t members = message->members;
  if (role == 0 ||
      (peer >> 20 | (tag | message->bytes) >> 22 | role >> 4 | pattern >> 2 | members >> 26) != 0) {
    memcpy(body, message, sizeof *message);
    return SHIM_RECORD_MESSAGE | (SHIM_MESSAGE_WORDS - 1) << 16;
  }
  body[0] = message->communicator;
  body[1] = peer | tag << 20 | message->bytes << 42;
  body[2] = message->id; /* if it is 0, it is left out, and this is the end of the stream */
  return SHIM_RECORD_MESSAGE | (message->id != 0 ? 3U : 2U) << 16 |
         (role | pattern << 4 | members << 6) << 32;
}

/* Reads either form, from the record's `b` and body. Returns false if that is too short. */
static inline bool shim_unpack_message(uint32_t b, const uint64_t* body, size_t body_words,
                                       shim_message* message) {
  if (body_words >= SHIM_MESSAGE_WORDS - 1) {
    memcpy(message, body, sizeof *message);
    return true;
  }
  if (body_words < 2 || b == 0) {
    return false;
  }
  message->id = body_words > 2 ? body[2] : 0;
  message->communicator = body[0];
  message->bytes = body[1] >> 42;
  message->peer = (int32_t)(body[1] & 0xFFFFFU) - 1;
  message->tag = (int32_t)(body[1] >> 20 & 0x3FFFFFU) - 1;
  message->members = b >> 6;
  message->role = (uint16_t)(b & 15U);
  message->pattern = (uint16_t)(b >> 4 & 3U);
  return true;
}

#endif
