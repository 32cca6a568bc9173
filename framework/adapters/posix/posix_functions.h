/* The functions of the posix adapter. They are declared again because glibc's parameter names
 * differ between functions and releases, while plugins and the overlay rely on these. The
 * compiler checks each against glibc's own declaration. */

/* Descriptors */
int open(const char* path, int flags, ...);
int open64(const char* path, int flags, ...);
int __open_2(const char* path, int flags);
int __open64_2(const char* path, int flags);
int openat(int at_fd, const char* path, int flags, ...);
int openat64(int at_fd, const char* path, int flags, ...);
int __openat_2(int at_fd, const char* path, int flags);
int __openat64_2(int at_fd, const char* path, int flags);
int creat(const char* path, mode_t mode);
int creat64(const char* path, mode_t mode);
int mkstemp(char* pattern);
int mkstemp64(char* pattern);
int mkostemp(char* pattern, int flags);
int mkostemp64(char* pattern, int flags);
int mkstemps(char* pattern, int suffix_length);
int mkstemps64(char* pattern, int suffix_length);
int mkostemps(char* pattern, int suffix_length, int flags);
int mkostemps64(char* pattern, int suffix_length, int flags);
struct open_how;
int openat2(int at_fd, const char* path, const struct open_how* how, size_t how_size);
int close(int fd);
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
int dup(int fd);
int dup2(int fd, int new_fd);
int dup3(int fd, int new_fd, int flags);
int pipe(int fds[2]);
int pipe2(int fds[2], int flags);
int fcntl(int fd, int command, ...);
int fcntl64(int fd, int command, ...);
int flock(int fd, int operation);
int socket(int domain, int type, int protocol);
int socketpair(int domain, int type, int protocol, int fds[2]);
int accept(int listener, struct sockaddr* address, socklen_t* address_size);
int accept4(int listener, struct sockaddr* address, socklen_t* address_size, int flags);
int epoll_create(int size);
int epoll_create1(int flags);
int eventfd(unsigned count, int flags);
int inotify_init(void);
int inotify_init1(int flags);
int memfd_create(const char* name, unsigned flags);
int timerfd_create(clockid_t clock_id, int flags);

/* Data */
ssize_t read(int fd, void* buffer, size_t count);
ssize_t __read_chk(int fd, void* buffer, size_t count, size_t buffer_size);
ssize_t write(int fd, const void* buffer, size_t count);
ssize_t pread(int fd, void* buffer, size_t count, off_t offset);
ssize_t pread64(int fd, void* buffer, size_t count, off64_t offset);
ssize_t __pread_chk(int fd, void* buffer, size_t count, off_t offset, size_t buffer_size);
ssize_t __pread64_chk(int fd, void* buffer, size_t count, off64_t offset, size_t buffer_size);
ssize_t pwrite(int fd, const void* buffer, size_t count, off_t offset);
ssize_t pwrite64(int fd, const void* buffer, size_t count, off64_t offset);
ssize_t readv(int fd, const struct iovec* pieces, int piece_count);
ssize_t writev(int fd, const struct iovec* pieces, int piece_count);
ssize_t preadv(int fd, const struct iovec* pieces, int piece_count, off_t offset);
ssize_t preadv64(int fd, const struct iovec* pieces, int piece_count, off64_t offset);
ssize_t pwritev(int fd, const struct iovec* pieces, int piece_count, off_t offset);
ssize_t pwritev64(int fd, const struct iovec* pieces, int piece_count, off64_t offset);
ssize_t preadv2(int fd, const struct iovec* pieces, int piece_count, off_t offset, int flags);
ssize_t preadv64v2(int fd, const struct iovec* pieces, int piece_count, off64_t offset, int flags);
ssize_t pwritev2(int fd, const struct iovec* pieces, int piece_count, off_t offset, int flags);
ssize_t pwritev64v2(int fd, const struct iovec* pieces, int piece_count, off64_t offset, int flags);
ssize_t sendfile(int fd, int from_fd, off_t* offset, size_t count);
ssize_t sendfile64(int fd, int from_fd, off64_t* offset, size_t count);
ssize_t copy_file_range(int from_fd, off64_t* from_offset, int fd, off64_t* offset, size_t count,
                        unsigned flags);
ssize_t splice(int from_fd, off64_t* from_offset, int fd, off64_t* offset, size_t count,
               unsigned flags);
ssize_t tee(int from_fd, int fd, size_t count, unsigned flags);
ssize_t vmsplice(int fd, const struct iovec* pieces, size_t piece_count, unsigned flags);
void* mmap(void* address, size_t length, int protection, int flags, int fd, off_t offset);
void* mmap64(void* address, size_t length, int protection, int flags, int fd, off64_t offset);
off_t lseek(int fd, off_t offset, int whence);
off64_t lseek64(int fd, off64_t offset, int whence);
int fsync(int fd);
int fdatasync(int fd);
int syncfs(int fd);
int sync_file_range(int fd, off64_t offset, off64_t count, unsigned flags);
int msync(void* address, size_t length, int flags);
int ftruncate(int fd, off_t length);
int ftruncate64(int fd, off64_t length);
int truncate(const char* path, off_t length);
int truncate64(const char* path, off64_t length);
int fallocate(int fd, int mode, off_t offset, off_t length);
int fallocate64(int fd, int mode, off64_t offset, off64_t length);
int posix_fallocate(int fd, off_t offset, off_t length);
int posix_fallocate64(int fd, off64_t offset, off64_t length);

/* Asynchronous data */
int aio_read(struct aiocb* request);
int aio_read64(struct aiocb64* request);
int aio_write(struct aiocb* request);
int aio_write64(struct aiocb64* request);
int lio_listio(int mode, struct aiocb* const requests[], int count, struct sigevent* event);
int lio_listio64(int mode, struct aiocb64* const requests[], int count, struct sigevent* event);
int aio_suspend(const struct aiocb* const requests[], int count, const struct timespec* timeout);
int aio_suspend64(const struct aiocb64* const requests[], int count,
                  const struct timespec* timeout);
ssize_t aio_return(struct aiocb* request);
ssize_t aio_return64(struct aiocb64* request);

/* Sockets */
int connect(int fd, const struct sockaddr* address, socklen_t address_size);
ssize_t send(int fd, const void* buffer, size_t count, int flags);
ssize_t sendto(int fd, const void* buffer, size_t count, int flags, const struct sockaddr* address,
               socklen_t address_size);
ssize_t sendmsg(int fd, const struct msghdr* message, int flags);
int sendmmsg(int fd, struct mmsghdr* messages, unsigned message_count, int flags);
ssize_t recv(int fd, void* buffer, size_t count, int flags);
ssize_t __recv_chk(int fd, void* buffer, size_t count, size_t buffer_size, int flags);
ssize_t recvfrom(int fd, void* buffer, size_t count, int flags, struct sockaddr* address,
                 socklen_t* address_size);
ssize_t __recvfrom_chk(int fd, void* buffer, size_t count, size_t buffer_size, int flags,
                       struct sockaddr* address, socklen_t* address_size);
ssize_t recvmsg(int fd, struct msghdr* message, int flags);
int recvmmsg(int fd, struct mmsghdr* messages, unsigned message_count, int flags,
             struct timespec* timeout);

/* Waits */
int poll(struct pollfd* watched, nfds_t count, int timeout_ms);
int __poll_chk(struct pollfd* watched, nfds_t count, int timeout_ms, size_t buffer_size);
int ppoll(struct pollfd* watched, nfds_t count, const struct timespec* timeout,
          const sigset_t* mask);
int __ppoll_chk(struct pollfd* watched, nfds_t count, const struct timespec* timeout,
                const sigset_t* mask, size_t buffer_size);
int select(int count, fd_set* readable, fd_set* writable, fd_set* exceptional,
           struct timeval* timeout);
int pselect(int count, fd_set* readable, fd_set* writable, fd_set* exceptional,
            const struct timespec* timeout, const sigset_t* mask);
int epoll_wait(int epoll_fd, struct epoll_event* events, int capacity, int timeout_ms);
int epoll_pwait(int epoll_fd, struct epoll_event* events, int capacity, int timeout_ms,
                const sigset_t* mask);
int epoll_pwait2(int epoll_fd, struct epoll_event* events, int capacity,
                 const struct timespec* timeout, const sigset_t* mask);

/* Names and metadata */
int stat(const char* path, struct stat* status);
int stat64(const char* path, struct stat64* status);
int lstat(const char* path, struct stat* status);
int lstat64(const char* path, struct stat64* status);
int fstat(int fd, struct stat* status);
int fstat64(int fd, struct stat64* status);
int fstatat(int at_fd, const char* path, struct stat* status, int flags);
int fstatat64(int at_fd, const char* path, struct stat64* status, int flags);
int statx(int at_fd, const char* path, int flags, unsigned mask, struct statx* status);
int __xstat(int version, const char* path, struct stat* status);
int __xstat64(int version, const char* path, struct stat64* status);
int __lxstat(int version, const char* path, struct stat* status);
int __lxstat64(int version, const char* path, struct stat64* status);
int __fxstat(int version, int fd, struct stat* status);
int __fxstat64(int version, int fd, struct stat64* status);
int __fxstatat(int version, int at_fd, const char* path, struct stat* status, int flags);
int __fxstatat64(int version, int at_fd, const char* path, struct stat64* status, int flags);
int access(const char* path, int mode);
int faccessat(int at_fd, const char* path, int mode, int flags);
int unlink(const char* path);
int unlinkat(int at_fd, const char* path, int flags);
int remove(const char* path);
int rename(const char* path, const char* new_path);
int renameat(int at_fd, const char* path, int new_at_fd, const char* new_path);
int renameat2(int at_fd, const char* path, int new_at_fd, const char* new_path, unsigned flags);
int link(const char* path, const char* new_path);
int linkat(int at_fd, const char* path, int new_at_fd, const char* new_path, int flags);
int symlink(const char* target, const char* path);
int symlinkat(const char* target, int at_fd, const char* path);
ssize_t readlink(const char* path, char* buffer, size_t capacity);
ssize_t __readlink_chk(const char* path, char* buffer, size_t capacity, size_t buffer_size);
ssize_t readlinkat(int at_fd, const char* path, char* buffer, size_t capacity);
ssize_t __readlinkat_chk(int at_fd, const char* path, char* buffer, size_t capacity,
                         size_t buffer_size);
int chmod(const char* path, mode_t mode);
int fchmod(int fd, mode_t mode);
int mkdir(const char* path, mode_t mode);
int mkdirat(int at_fd, const char* path, mode_t mode);
int rmdir(const char* path);
DIR* opendir(const char* path);
DIR* fdopendir(int fd);
struct dirent* readdir(DIR* directory);
struct dirent64* readdir64(DIR* directory);
int closedir(DIR* directory);

/* Streams */
FILE* fopen(const char* path, const char* mode);
FILE* fopen64(const char* path, const char* mode);
FILE* freopen(const char* path, const char* mode, FILE* stream);
FILE* freopen64(const char* path, const char* mode, FILE* stream);
FILE* fdopen(int fd, const char* mode);
FILE* tmpfile(void);
FILE* tmpfile64(void);
FILE* popen(const char* command, const char* mode);
int pclose(FILE* stream);
int fclose(FILE* stream);
int fflush(FILE* stream);
int fflush_unlocked(FILE* stream);
int fseek(FILE* stream, long offset, int whence);
int fseeko(FILE* stream, off_t offset, int whence);
int fseeko64(FILE* stream, off64_t offset, int whence);
long ftell(FILE* stream);
off_t ftello(FILE* stream);
off64_t ftello64(FILE* stream);
void rewind(FILE* stream);

size_t fread(void* buffer, size_t size, size_t count, FILE* stream);
size_t(fread_unlocked)(void* buffer, size_t size, size_t count, FILE* stream);
size_t __fread_chk(void* buffer, size_t buffer_size, size_t size, size_t count, FILE* stream);
size_t __fread_unlocked_chk(void* buffer, size_t buffer_size, size_t size, size_t count,
                            FILE* stream);
size_t fwrite(const void* buffer, size_t size, size_t count, FILE* stream);
size_t(fwrite_unlocked)(const void* buffer, size_t size, size_t count, FILE* stream);
char* fgets(char* buffer, int capacity, FILE* stream);
char* fgets_unlocked(char* buffer, int capacity, FILE* stream);
char* __fgets_chk(char* buffer, size_t buffer_size, int capacity, FILE* stream);
char* __fgets_unlocked_chk(char* buffer, size_t buffer_size, int capacity, FILE* stream);
ssize_t getline(char** line, size_t* capacity, FILE* stream);
ssize_t getdelim(char** line, size_t* capacity, int delimiter, FILE* stream);
ssize_t __getdelim(char** line, size_t* capacity, int delimiter, FILE* stream);
int fputs(const char* text, FILE* stream);
int fputs_unlocked(const char* text, FILE* stream);
int puts(const char* text);
int fgetc(FILE* stream);
int getc(FILE* stream);
int getchar(void);
int fputc(int character, FILE* stream);
int putc(int character, FILE* stream);
int putchar(int character);
int _IO_getc(FILE* stream);
int _IO_putc(int character, FILE* stream);

int printf(const char* format, ...);
int vprintf(const char* format, va_list arguments);
int fprintf(FILE* stream, const char* format, ...);
int vfprintf(FILE* stream, const char* format, va_list arguments);
int dprintf(int fd, const char* format, ...);
int vdprintf(int fd, const char* format, va_list arguments);
int __printf_chk(int level, const char* format, ...);
int __vprintf_chk(int level, const char* format, va_list arguments);
int __fprintf_chk(FILE* stream, int level, const char* format, ...);
int __vfprintf_chk(FILE* stream, int level, const char* format, va_list arguments);
int __dprintf_chk(int fd, int level, const char* format, ...);
int __vdprintf_chk(int fd, int level, const char* format, va_list arguments);
int __isoc99_scanf(const char* format, ...);
int __isoc99_vscanf(const char* format, va_list arguments);
int __isoc99_fscanf(FILE* stream, const char* format, ...);
int __isoc99_vfscanf(FILE* stream, const char* format, va_list arguments);
int __isoc23_scanf(const char* format, ...);
int __isoc23_vscanf(const char* format, va_list arguments);
int __isoc23_fscanf(FILE* stream, const char* format, ...);
int __isoc23_vfscanf(FILE* stream, const char* format, va_list arguments);

/* Every refill and flush of a stream comes through these, whatever function or macro caused it. */
ssize_t _IO_file_read(FILE* stream, void* buffer, ssize_t count);
ssize_t _IO_file_write(FILE* stream, const void* buffer, ssize_t count);
int _IO_file_close(FILE* stream);
