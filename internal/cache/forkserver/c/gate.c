// This library is preloaded into one `clang -cc1`, and turns it into a fork server.
//
// The compiler parses the shared headers, and then opens the gate file. At that moment it has mapped its blank
// main file, but not read it. Instead of opening the gate, the process waits for requests on standard input:
//
//     run ID FOLDER    forks a compiler that goes on in FOLDER, with that folder's text as its main file
//     kill ID          kills it
//
// On standard error it answers "ready RESIDENT_KIB" once, and "ID WAIT_STATUS" for each compiler that ends.
// The names of the files must agree with files.go.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define GATE_PATH "/proc/self/cwd/e2elit-gate.h"
#define MAIN_FILE "e2elit-main.cpp"
#define OUTPUT_FILE "e2elit-output"
#define MESSAGE_FILE "e2elit-messages"
#define READ_LOG "e2elit-read"

enum { MAX_CHILDREN = 4096, MAX_LINE = 8192 };

static int is_child;
static int read_log = -1;
static char *main_text;
static size_t main_size;

static struct child {
  long id;
  pid_t pid; // 0 for a free slot
} children[MAX_CHILDREN];

static void fail(const char *what) {
  dprintf(STDERR_FILENO, "fork server: %s\n", what);
  _exit(1);
}

static int open_directly(const char *path, int flags, mode_t mode) {
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

static int create(const char *name) {
  int file = open_directly(name, O_WRONLY | O_CREAT | O_TRUNC, 0666);
  if (file < 0)
    fail("cannot create a file");
  return file;
}

// Clang's own list of headers cannot be used: making it would number the lines of the main file while it is blank.
static void log_read(int file, const char *path) {
  struct stat info;
  if (fstat(file, &info) != 0 || !S_ISREG(info.st_mode))
    return;
  if (read_log < 0)
    read_log = create(READ_LOG);
  ssize_t size = (ssize_t)strlen(path) + 1; // with the NUL, which separates the paths
  if (write(read_log, path, (size_t)size) != size)
    fail("cannot log a header");
}

static void find_main_text(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  char line[MAX_LINE];
  while (maps && fgets(line, sizeof line, maps)) {
    unsigned long start, end;
    if (strstr(line, "/" MAIN_FILE "\n") && sscanf(line, "%lx-%lx", &start, &end) == 2) {
      main_text = (char *)start;
      main_size = end - start;
    }
  }
  if (!main_text)
    fail("the compiler has not mapped its main file");
  fclose(maps);
}

static void load_main_text(void) {
  int file = open_directly(MAIN_FILE, O_RDONLY, 0);
  struct stat info;
  if (file < 0 || fstat(file, &info) != 0 || (size_t)info.st_size >= main_size ||
      mprotect(main_text, main_size, PROT_READ | PROT_WRITE) != 0 ||
      read(file, main_text, (size_t)info.st_size) != info.st_size)
    fail("cannot load the main file");
  close(file);
}

static void replace_descriptor(int descriptor, int file) {
  if (file < 0 || dup2(file, descriptor) < 0)
    _exit(1);
  close(file);
}

static void become_child(const char *folder, pid_t server) {
  is_child = 1;
  // The standard streams go first, so that nothing of the child's can be taken for an answer.
  replace_descriptor(STDERR_FILENO, chdir(folder) ? -1 : open_directly(MESSAGE_FILE, O_WRONLY | O_CREAT, 0666));
  replace_descriptor(STDIN_FILENO, open_directly("/dev/null", O_RDONLY, 0));
  replace_descriptor(STDOUT_FILENO, create(OUTPUT_FILE));
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != server)
    fail("the server is gone");
  close(read_log);
  read_log = -1;
  load_main_text();
}

static struct child *find_child(long id, pid_t pid) {
  for (struct child *c = children; c < children + MAX_CHILDREN; c++)
    if (id >= 0 ? c->pid && c->id == id : c->pid == pid)
      return c;
  return NULL;
}

static void report_ended_children(int signals) {
  struct signalfd_siginfo ignored;
  if (read(signals, &ignored, sizeof ignored) < 0)
    return;
  int status;
  for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
    struct child *ended = find_child(-1, pid);
    if (ended) {
      dprintf(STDERR_FILENO, "%ld %d\n", ended->id, status);
      ended->pid = 0;
    }
  }
}

// A request is written in one piece, so reading byte by byte cannot block in the middle of one.
static void read_request(char *line) {
  for (size_t at = 0; at < MAX_LINE; at++) {
    if (read(STDIN_FILENO, line + at, 1) != 1)
      _exit(0);
    if (line[at] == '\n') {
      line[at] = 0;
      return;
    }
  }
  fail("a request is too long");
}

static void handle_request(void) {
  char line[MAX_LINE];
  long id;
  int folder_at;
  read_request(line);
  if (sscanf(line, "kill %ld", &id) == 1) {
    struct child *running = find_child(id, 0);
    if (running)
      kill(running->pid, SIGKILL);
    return;
  }
  struct child *slot = find_child(-1, 0);
  if (sscanf(line, "run %ld %n", &id, &folder_at) != 1 || !slot)
    fail("cannot take a request");
  pid_t server = getpid();
  pid_t pid = fork();
  if (pid < 0)
    fail("cannot fork");
  if (pid == 0)
    become_child(line + folder_at, server);
  *slot = (struct child){id, pid};
}

// It returns only in a child.
static void serve(void) {
  struct stat tasks;
  if (stat("/proc/self/task", &tasks) != 0 || tasks.st_nlink != 3) // ".", ".." and one thread
    fail("the compiler has several threads");
  find_main_text();

  sigset_t child_ended, earlier_mask;
  sigemptyset(&child_ended);
  sigaddset(&child_ended, SIGCHLD);
  sigprocmask(SIG_BLOCK, &child_ended, &earlier_mask);
  int signals = signalfd(-1, &child_ended, 0);
  struct rusage usage;
  if (signals < 0 || getrusage(RUSAGE_SELF, &usage) != 0)
    fail("cannot watch for children");
  dprintf(STDERR_FILENO, "ready %ld\n", usage.ru_maxrss);

  while (!is_child) {
    struct pollfd watched[] = {{.fd = signals, .events = POLLIN}, {.fd = STDIN_FILENO, .events = POLLIN}};
    if (poll(watched, 2, -1) < 0 && errno != EINTR)
      fail("cannot wait for requests");
    if (watched[0].revents)
      report_ended_children(signals);
    if (watched[1].revents)
      handle_request();
  }
  close(signals);
  sigprocmask(SIG_SETMASK, &earlier_mask, NULL);
}

int open(const char *path, int flags, ...) {
  mode_t mode = 0;
  if (flags & (O_CREAT | O_TMPFILE)) {
    va_list arguments;
    va_start(arguments, flags);
    mode = va_arg(arguments, mode_t);
    va_end(arguments);
  }
  if (!is_child && strcmp(path, GATE_PATH) == 0)
    serve();
  int file = open_directly(path, flags, mode);
  if (file >= 0 && (flags & O_ACCMODE) == O_RDONLY)
    log_read(file, path);
  return file;
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));
