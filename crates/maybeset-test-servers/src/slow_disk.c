/* Preloaded into a server: makes each sync of its append-only file slow, and notes in the file
 * `synced` how much of it a power cut would spare. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

int fdatasync(int descriptor) {
    struct stat before;
    if (fstat(descriptor, &before) != 0) return -1;
    usleep(300000);
    FILE *log = fopen("synced", "a");
    if (!log) return -1;
    fprintf(log, "%llu %llu\n", (unsigned long long)before.st_ino, (unsigned long long)before.st_size);
    return fclose(log);
}
