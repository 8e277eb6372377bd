package bus

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/goccy/go-json"
	"github.com/nats-io/nats.go"

	"github.com/crossfit-bench/crossfit/contracts"
)

// An answer is a series of messages to the asker's inbox, told apart by this header.
// The asker acknowledges each chunk, so an answer of any size moves at its reader's pace.
const (
	partHeader  = "Crossfit-Part"
	partChunk   = "chunk"
	partWorking = "working"
	partLast    = "last"
	partError   = "error"

	// A question too large for one message waits in the object store, under the name in this header.
	objectHeader    = "Crossfit-Object"
	questionObjects = "questions/"

	chunkBytes = 512 << 10
	// slowReaderLimit is how long an answer waits for its reader to take one chunk.
	slowReaderLimit = 2 * time.Minute
)

// Answer responds to a query. One copy of the service gets each question.
func Answer[Q, A any](g *Group, query contracts.Query[Q, A], answer func(context.Context, Q) (A, error)) {
	AnswerStream(g, contracts.Query[Q, contracts.Stream](query), func(ctx context.Context, question Q, w io.Writer) error {
		result, err := answer(ctx, question)
		if err != nil {
			return err
		}
		return json.NewEncoder(w).Encode(result)
	})
}

// Ask sends a question and waits for as long as a service works on it.
// The error is Unavailable when none does.
func Ask[Q, A any](ctx context.Context, b *Bus, query contracts.Query[Q, A], question Q) (A, error) {
	var result A
	var encoded bytes.Buffer
	if err := AskStream(ctx, b, contracts.Query[Q, contracts.Stream](query), question, &encoded); err != nil {
		return result, err
	}
	return result, json.Unmarshal(encoded.Bytes(), &result)
}

// AnswerStream responds to a query whose answer is a file.
func AnswerStream[Q any](g *Group, query contracts.Query[Q, contracts.Stream], answer func(context.Context, Q, io.Writer) error) {
	sub, err := g.conn.QueueSubscribeSync(string(query), g.Service)
	if err := errors.Join(err, g.conn.Flush()); err != nil {
		g.fail(fmt.Errorf("subscribing to %s: %w", query, err))
		return
	}
	g.handlers.Go(func() {
		defer func() { _ = sub.Unsubscribe() }()
		for g.taking.Err() == nil && sub.IsValid() {
			msg, err := sub.NextMsgWithContext(g.taking)
			if err != nil {
				continue
			}
			g.handlers.Go(func() {
				g.respond(msg, func(ctx context.Context, data []byte, w io.Writer) error {
					var question Q
					if err := json.Unmarshal(data, &question); err != nil {
						return err
					}
					return answer(ctx, question, w)
				})
			})
		}
	})
}

func (g *Group) respond(msg *nats.Msg, answer func(context.Context, []byte, io.Writer) error) {
	ctx, cancel := context.WithCancel(g.working)
	defer cancel()
	stopHeartbeat := every(heartbeat, func() {
		if _, err := g.conn.RequestMsg(part(msg.Reply, partWorking, nil), heartbeat/2); errors.Is(err, nats.ErrNoResponders) {
			cancel()
		}
	})
	defer stopHeartbeat()

	out := bufio.NewWriterSize(chunkWriter{ctx, g.conn, msg.Reply}, chunkBytes)
	err := Guarded(func() (err error) {
		question := msg.Data
		if name := msg.Header.Get(objectHeader); name != "" {
			if question, err = g.ReadObject(ctx, name); err != nil {
				return err
			}
		}
		if err := answer(ctx, question, out); err != nil {
			return err
		}
		return out.Flush()
	})
	last := part(msg.Reply, partLast, nil)
	if err != nil {
		if g.working.Err() != nil {
			err = contracts.Errorf(contracts.Unavailable, "the %s is shutting down", g.Service)
		}
		encoded, _ := json.Marshal(contracts.AsError(err))
		last = part(msg.Reply, partError, encoded)
	}
	_ = g.conn.PublishMsg(last) // if this is lost, the asker notices the silence
}

func part(inbox, kind string, data []byte) *nats.Msg {
	return &nats.Msg{Subject: inbox, Header: nats.Header{partHeader: {kind}}, Data: data}
}

type chunkWriter struct {
	ctx   context.Context
	conn  *nats.Conn
	inbox string
}

func (w chunkWriter) Write(data []byte) (int, error) {
	for sent := 0; sent < len(data); sent += chunkBytes {
		ctx, cancel := context.WithTimeout(w.ctx, slowReaderLimit)
		_, err := w.conn.RequestMsgWithContext(ctx, part(w.inbox, partChunk, data[sent:min(sent+chunkBytes, len(data))]))
		cancel()
		if err != nil {
			return sent, unavailable(err)
		}
	}
	return len(data), nil
}

// AskStream sends a question and copies the answer to w. After an error, w may hold a part of it.
func AskStream[Q any](ctx context.Context, b *Bus, query contracts.Query[Q, contracts.Stream], question Q, w io.Writer) error {
	data, err := json.Marshal(question)
	if err != nil {
		return err
	}
	msg := &nats.Msg{Subject: string(query), Reply: b.conn.NewInbox(), Data: data}
	if len(data) > chunkBytes {
		name := questionObjects + msg.Reply
		if err := b.PutObject(ctx, name, bytes.NewReader(data)); err != nil {
			return err
		}
		defer func() { _ = b.DeleteObject(context.WithoutCancel(ctx), name) }()
		msg.Data, msg.Header = nil, nats.Header{objectHeader: {name}}
	}
	inbox, err := b.conn.SubscribeSync(msg.Reply)
	if err != nil {
		return unavailable(err)
	}
	defer func() { _ = inbox.Unsubscribe() }()
	if err := b.conn.PublishMsg(msg); err != nil {
		return unavailable(err)
	}
	service, _, _ := strings.Cut(strings.TrimPrefix(string(query), contracts.QuerySubjects), ".")
	return receive(ctx, inbox, service, w)
}

func receive(ctx context.Context, inbox *nats.Subscription, service string, w io.Writer) error {
	for {
		patience, cancel := context.WithTimeout(ctx, silenceLimit)
		msg, err := inbox.NextMsgWithContext(patience)
		cancel()
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			return contracts.Errorf(contracts.Unavailable, "no %s answers: %v", service, err)
		}
		switch msg.Header.Get(partHeader) {
		case partLast:
			return nil
		case partError:
			failure := new(contracts.Error)
			if err := json.Unmarshal(msg.Data, failure); err != nil {
				return err
			}
			return failure
		}
		if len(msg.Data) > 0 {
			if _, err := w.Write(msg.Data); err != nil {
				return err
			}
		}
		if err := msg.Respond(nil); err != nil {
			return unavailable(err)
		}
	}
}
