// For LD_PRELOAD: a sync waits while the file $SYNC_HANGS exists, and fails while $SYNC_FAILS does.
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static int exists(const char* variable) { return access(getenv(variable), F_OK) == 0; }

static int faulty(long call, int descriptor) {
  while (exists("SYNC_HANGS")) usleep(20000);
  if (!exists("SYNC_FAILS")) return (int)syscall(call, descriptor);
  errno = EIO;
  return -1;
}

int fsync(int descriptor) { return faulty(SYS_fsync, descriptor); }
int fdatasync(int descriptor) { return faulty(SYS_fdatasync, descriptor); }
