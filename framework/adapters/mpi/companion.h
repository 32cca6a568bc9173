/* What the generated part of the MPI adapters uses of the hand-written part. */
#ifndef SHIM_MPI_COMPANION_H
#define SHIM_MPI_COMPANION_H

#include <shim/messages.h>

#pragma GCC visibility push(hidden)

/* Return addresses whose calls are known to count, by shim_mpi_caller_slot. */
#define SHIM_MPI_CALLER_SLOTS 1024U
SHIM_EXTERN const void* shim_mpi_recent_callers[SHIM_MPI_CALLER_SLOTS];

SHIM_EXTERN bool shim_mpi_judge_caller(const void* caller, const char* function);

static inline const void** shim_mpi_caller_slot(const void* caller) {
  return &shim_mpi_recent_callers[(uintptr_t)caller % SHIM_MPI_CALLER_SLOTS];
}

/* False for the calls that the library and its Fortran bindings make for their own ends. */
static inline bool shim_mpi_is_programs_call(const void* caller, const char* function) {
  return __atomic_load_n(shim_mpi_caller_slot(caller), __ATOMIC_RELAXED) == caller ||
         shim_mpi_judge_caller(caller, function);
}

/* Whether a handle of any type is its null one, or the empty group. */
SHIM_EXTERN bool shim_mpi_is_null(uintptr_t handle);
#define SHIM_MPI_IS_NULL(handle) shim_mpi_is_null((uintptr_t)(handle))

SHIM_EXTERN int shim_mpi_error_class(int code);
SHIM_EXTERN uint64_t shim_mpi_bytes(int64_t count, MPI_Datatype type);

/* What was asked for, if the program ignores the status. */
SHIM_EXTERN uint64_t shim_mpi_bytes_read(const MPI_Status* status, int64_t count,
                                         MPI_Datatype type);

/* For a thread's variable that is reached without a call. Its definition must say so too. */
#define SHIM_MPI_THREAD __thread __attribute__((tls_model("initial-exec")))

SHIM_EXTERN SHIM_MPI_THREAD shim_message_list shim_mpi_latest;

/* Null if the call has none. */
static inline const shim_message_list* shim_mpi_messages(const shim_call* call) {
  return shim_mpi_latest.count == 0 || (call->flags & SHIM_CALL_ANSWERED) != 0 ? NULL
                                                                               : &shim_mpi_latest;
}

/* What a call that is about to be made will wait for, or null. */
SHIM_EXTERN const shim_message_list* shim_mpi_awaits_messages(MPI_Comm comm, int destination,
                                                              int send_tag, int source,
                                                              int receive_tag);
SHIM_EXTERN const shim_message_list* shim_mpi_awaits_requests(int count,
                                                              const MPI_Request* requests,
                                                              bool needs_all);
SHIM_EXTERN const shim_message_list* shim_mpi_awaits_collective(MPI_Comm comm);

/* The name of an open file, as the kernel has it; null for any other handle. */
SHIM_EXTERN const char* shim_mpi_file_name(MPI_File file);

/* The file that this thread's latest call opened, closed or deleted, or whose request it ended. */
SHIM_EXTERN SHIM_MPI_THREAD const char* shim_mpi_latest_file;

static inline const char* shim_mpi_file_of(const shim_call* call) {
  return (call->flags & SHIM_CALL_ANSWERED) != 0 ? NULL : shim_mpi_latest_file;
}

/* How long the calling thread has been ready to run without a CPU, or -1. */
SHIM_EXTERN int64_t shim_mpi_ready_ns(void);

/* The threads that have wanted a CPU for long, and the CPUs open to them, as in "0-3,8". */
SHIM_EXTERN int64_t shim_mpi_busy_threads(void);
SHIM_EXTERN const char* shim_mpi_allowed_cpus(void);

/* The CPU time that a control group allows, or 0; and a number for that group. */
SHIM_EXTERN int64_t shim_mpi_quota_millicpus(void);
SHIM_EXTERN int64_t shim_mpi_quota_group(void);

#pragma GCC visibility pop

#endif
