// Package bus is how CrossFit's services talk to each other and where they keep
// control state: NATS JetStream, with one policy for delivery and retries.
package bus

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/crossfit-bench/crossfit/contracts"
)

const (
	commandStream = "CROSSFIT_COMMANDS"
	eventStream   = "CROSSFIT_EVENTS"
	dataStream    = "CROSSFIT_DATA"

	// silenceLimit is how long a service may say nothing before its work goes to another.
	silenceLimit = 8 * time.Second
	heartbeat    = silenceLimit / 4
	// callTimeout bounds one round trip, so that a lost reply becomes a retry.
	callTimeout = 5 * time.Second

	maxQueuedCommandBytes = 256 << 20
	maxQueuedDataBytes    = 1 << 30
	maxLogBytes           = 2 << 30
	maxLogLinesPerRun     = 100_000
)

// Bus is a connection to the JetStream that all services share.
type Bus struct {
	Quiet Quiet

	conn         *nats.Conn
	js           jetstream.JetStream
	replicas     int
	opened       time.Time
	events       jetstream.Stream
	data         jetstream.Stream
	runs         jetstream.KeyValue
	active       jetstream.KeyValue
	leases       jetstream.KeyValue
	vault        jetstream.KeyValue
	objects      jetstream.ObjectStore
	objectStream jetstream.Stream
	spool        *spool

	bucketStreams sync.Map
	// held has the keys of this process's leases.
	held sync.Map
	// takingWork is closed once this process takes work from the queues.
	takingWork chan struct{}
	takeWork   sync.Once
}

// Open creates what is missing of the streams and buckets, each with that many replicas.
func Open(ctx context.Context, conn *nats.Conn, replicas int) (*Bus, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	b := &Bus{conn: conn, js: js, replicas: replicas, opened: time.Now(), spool: spoolBeside(conn), takingWork: make(chan struct{})}
	if err := persist(ctx, b.createStorage); err != nil {
		return nil, fmt.Errorf("setting up JetStream: %w", err)
	}
	return b, nil
}

func (b *Bus) createStorage(ctx context.Context) (err error) {
	// A full work queue refuses new messages, which slows producers and drops nothing.
	workQueue := func(name, root string, maxBytes int64) jetstream.StreamConfig {
		return jetstream.StreamConfig{
			Name: name, Subjects: []string{root + ">"}, Replicas: b.replicas,
			Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, MaxBytes: maxBytes,
		}
	}
	if _, err = b.js.CreateOrUpdateStream(ctx, workQueue(commandStream, contracts.CommandSubjects, maxQueuedCommandBytes)); err != nil {
		return err
	}
	if b.data, err = b.js.CreateOrUpdateStream(ctx, workQueue(dataStream, contracts.DataSubjects, maxQueuedDataBytes)); err != nil {
		return err
	}
	if b.events, err = b.js.CreateOrUpdateStream(ctx, jetstream.StreamConfig{
		Name: eventStream, Subjects: []string{contracts.EventSubjects + ">"}, Replicas: b.replicas,
		MaxBytes: maxLogBytes, MaxMsgsPerSubject: maxLogLinesPerRun,
	}); err != nil {
		return err
	}
	for name, bucket := range map[string]*jetstream.KeyValue{"runs": &b.runs, "active": &b.active, "vault": &b.vault} {
		if *bucket, err = b.Bucket(ctx, name); err != nil {
			return err
		}
	}
	if b.leases, err = b.js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{
		Bucket: "crossfit_leases", Replicas: b.replicas, TTL: silenceLimit,
	}); err != nil {
		return err
	}
	if b.objects, err = b.js.CreateOrUpdateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: objectBucket, Replicas: b.replicas}); err != nil {
		return err
	}
	b.objectStream, err = b.js.Stream(ctx, "OBJ_"+objectBucket)
	return err
}

// TakeWork lets this process's services take work from the queues. Until then they only answer queries.
func (b *Bus) TakeWork() { b.takeWork.Do(func() { close(b.takingWork) }) }

// AwaitWork returns true once this process takes work, or false if ctx ends first.
func (b *Bus) AwaitWork(ctx context.Context) bool {
	select {
	case <-b.takingWork:
		return true
	case <-ctx.Done():
		return false
	}
}

// Bucket opens a durable key-value bucket, creating it if need be.
// A cluster may leave one of two services that create it at the same moment without an answer, so it tries for a while.
func (b *Bus) Bucket(ctx context.Context, name string) (bucket jetstream.KeyValue, err error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	err = persist(ctx, func(ctx context.Context) (err error) {
		bucket, err = b.js.CreateOrUpdateKeyValue(ctx, jetstream.KeyValueConfig{Bucket: "crossfit_" + name, Replicas: b.replicas})
		return err
	})
	return bucket, err
}

// ServerVersion is that of the NATS server.
func (b *Bus) ServerVersion() string { return b.conn.ConnectedServerVersion() }

// Ping reports whether JetStream answers.
func (b *Bus) Ping(ctx context.Context) error {
	_, err := b.js.AccountInfo(ctx)
	return unavailable(err)
}

// IsConflict reports whether a key-value write lost against another writer.
func IsConflict(err error) bool {
	return errors.Is(err, jetstream.ErrKeyExists) || errors.Is(err, jetstream.ErrKeyRevisionMismatch)
}

// unavailable marks a failure of NATS as one that trying again can mend.
func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return contracts.Errorf(contracts.Unavailable, "NATS: %v", err)
}

// persist repeats an idempotent call until it works or the context ends.
func persist(ctx context.Context, call func(context.Context) error) error {
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: 20 * time.Millisecond, MaxInterval: 2 * time.Second, Multiplier: 2, RandomizationFactor: 0.3,
	}
	var last error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		once, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		last = call(once)
		if errors.Is(last, nats.ErrConnectionClosed) || errors.Is(last, nats.ErrMaxPayload) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return unavailable(last)
	}
	return nil
}

// every calls tick at that interval until the returned function is called, which waits for the last tick.
func every(interval time.Duration, tick func()) (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				tick()
			case <-quit:
				return
			}
		}
	}()
	return func() { close(quit); <-done }
}

// offer sends a value if the channel has room.
func offer[T any](c chan T, value T) {
	select {
	case c <- value:
	default:
	}
}
