// The engine calls these entry points, also on threads of its own. Go holds a
// call from such a thread until every package is initialised. So until then each
// call is handed to a goroutine, which may run at any time.

#include <pthread.h>
#include <stdatomic.h>

#include "_cgo_export.h"
#include "relay.h"

static atomic_bool initialised;

// mutex guards waiting and each call's done, and changed tells of both.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static dbslCall *waiting;

static void relay(int entry, void *a, void *b) {
	static __thread char thread;
	dbslCall call = {entry, a, b, (uintptr_t)&thread};
	if (!initialised) {
		pthread_mutex_lock(&mutex);
		if (!initialised) {
			call.next = waiting;
			waiting = &call;
			pthread_cond_broadcast(&changed);
			while (!call.done) pthread_cond_wait(&changed, &mutex);
		}
		pthread_mutex_unlock(&mutex);
	}
	if (!call.done) dbslDispatch(&call);
}

void dbslBindTable(void *info) { relay(dbslBinds, info, 0); }
void dbslInitScan(void *info) { relay(dbslInitsScan, info, 0); }
void dbslInitWorker(void *info) { relay(dbslInitsWorker, info, 0); }
void dbslScan(void *info, void *chunk) { relay(dbslScans, info, chunk); }
void dbslNextBinding(void *info, void *input, void *output) { relay(dbslCountsBinding, input, output); }
void dbslRelease(void *box) { relay(dbslReleases, box, 0); }

dbslCall *dbslAwaitCall(void) {
	pthread_mutex_lock(&mutex);
	while (!waiting && !initialised) pthread_cond_wait(&changed, &mutex);
	dbslCall *call = waiting;
	if (call) waiting = call->next;
	pthread_mutex_unlock(&mutex);
	return call;
}

void dbslFinishCall(dbslCall *call) {
	pthread_mutex_lock(&mutex);
	call->done = 1;
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&mutex);
}

static void *awaitInitialisation(void *unused) {
	dbslCall nothing = {dbslDoesNothing};
	dbslDispatch(&nothing);
	pthread_mutex_lock(&mutex);
	initialised = 1;
	pthread_cond_broadcast(&changed);
	pthread_mutex_unlock(&mutex);
	return 0;
}

void dbslWatchInitialisation(void) {
	pthread_t thread;
	// Without the thread every call is relayed, which is only slower.
	if (pthread_create(&thread, 0, awaitInitialisation, 0) == 0) pthread_detach(thread);
}
