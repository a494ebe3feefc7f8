#ifndef DBSL_RELAY_H
#define DBSL_RELAY_H

#include <stdint.h>

enum { dbslDoesNothing, dbslBinds, dbslInitsScan, dbslInitsWorker, dbslScans, dbslCountsBinding, dbslReleases };

// dbslCall is one call by the engine. It lies on the calling thread's stack.
typedef struct dbslCall {
	int entry;
	void *a, *b;
	uintptr_t thread;
	int done;
	struct dbslCall *next;
} dbslCall;

void dbslBindTable(void *info);
void dbslInitScan(void *info);
void dbslInitWorker(void *info);
void dbslScan(void *info, void *chunk);
void dbslNextBinding(void *info, void *input, void *output);
void dbslRelease(void *box);

void dbslWatchInitialisation(void);
// dbslAwaitCall returns NULL once calls reach Go by themselves.
dbslCall *dbslAwaitCall(void);
void dbslFinishCall(dbslCall *call);

#endif
