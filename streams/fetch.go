package streams

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	fetchBytes    = 512 << 10
	fetchMessages = 1000
	// A follower holds at most this much that was pushed to it, and fetches what it had to drop.
	pushedBytes = 4 << 20
	// pollInterval bounds how long a follower can miss a message whose announcement was lost.
	pollInterval = time.Second
)

func sequenceOf(msg *nats.Msg) stored {
	seq, _ := strconv.ParseUint(msg.Header.Get(jetstream.SequenceHeader), 10, 64)
	return stored{subject: msg.Header.Get(jetstream.SubjectHeader), seq: seq, data: msg.Data}
}

// fetch returns some of the matching messages after a sequence. Any replica may answer, so the
// result may stop short, and the server skips what it cannot read: callers check and ask the leader.
func (s *stream) fetch(ctx context.Context, filter string, after uint64) ([]stored, error) {
	if err := s.screenAll(ctx, filter); err != nil {
		return nil, err
	}
	request := fmt.Appendf(nil, `{"seq":%d,"next_by_subj":%q,"batch":%d,"max_bytes":%d}`, after+1, filter, fetchMessages, fetchBytes)
	return s.getDirect(ctx, [][]byte{request})
}

// getDirect sends requests to any replica, and returns the messages that answer them.
func (s *stream) getDirect(ctx context.Context, requests [][]byte) (batch []stored, err error) {
	err = s.look(ctx, func(ctx context.Context) error {
		batch = nil
		replies, err := s.conn.nc.SubscribeSync(s.conn.nc.NewInbox())
		if err != nil {
			return err
		}
		defer unsubscribe(replies)
		for _, request := range requests {
			if err := s.conn.nc.PublishRequest("$JS.API.DIRECT.GET."+s.name(), replies.Subject, request); err != nil {
				return err
			}
		}
		for unanswered := len(requests); unanswered > 0; {
			msg, err := replies.NextMsgWithContext(ctx)
			if err != nil {
				return err
			}
			failedOrEnded := msg.Header.Get("Status") != ""
			if !failedOrEnded {
				batch = append(batch, sequenceOf(msg))
			}
			// Each message of a batch says how many are left, and a status ends it.
			if failedOrEnded || msg.Header.Get("Nats-Num-Pending") == "" {
				unanswered--
			}
		}
		return nil
	})
	return batch, err
}

// unsubscribe can fail only on a closed connection, which has no subscriptions left.
func unsubscribe(subscription *nats.Subscription) { _ = subscription.Unsubscribe() }

// walk visits the whole stream from after one sequence up to another, in order. It goes to the
// leader wherever a sequence is missing from a batch, so it skips only what the leader lacks too.
func (s *stream) walk(ctx context.Context, after, upTo uint64, visit func(stored) error) error {
	all := s.prefix + ">"
	for after < upTo {
		batch, err := s.fetch(ctx, all, after)
		if err != nil {
			return err
		}
		if len(batch) == 0 {
			message, err := s.next(ctx, all, after)
			if err != nil || message.seq == 0 {
				return err
			}
			batch = append(batch, message)
		}
		for _, message := range batch {
			if message.seq > upTo {
				return nil
			}
			if err := visit(message); err != nil {
				return err
			}
			after = message.seq
		}
	}
	return nil
}

// announcements are the messages that a stream pushes as it stores them. Any may be lost, so their
// listener also looks for itself: now and then, and whenever the connection has broken.
type announcements struct {
	conn         *Conn
	subscription *nats.Subscription
	// link is the one on which the last look began, and due is the time of the next.
	link context.Context
	due  time.Time
}

// listen starts receiving announcements. The caller takes the first look.
func (s *stream) listen(filter string) (*announcements, error) {
	a := &announcements{conn: s.conn, link: s.conn.currentLink(), due: time.Now().Add(pollInterval)}
	var err error
	if a.subscription, err = s.conn.nc.SubscribeSync(livePrefix + filter); err != nil {
		return nil, err
	}
	return a, a.subscription.SetPendingLimits(fetchMessages, pushedBytes)
}

// await returns the next announcement, or none when it is time to look.
func (a *announcements) await(ctx context.Context) (stored, error) {
	limited, cancel := context.WithDeadline(ctx, a.due)
	defer cancel()
	defer context.AfterFunc(a.link, cancel)()
	msg, err := a.subscription.NextMsgWithContext(limited)
	if err != nil {
		return stored{}, ctx.Err()
	}
	return sequenceOf(msg), nil
}

// look runs a search for missed messages. One that is cut short stays due.
func (a *announcements) look(search func() error) error {
	link := a.conn.currentLink()
	a.due = time.Now()
	if err := search(); err != nil {
		return err
	}
	a.link, a.due = link, time.Now().Add(pollInterval)
	return nil
}

func (a *announcements) waiting() bool {
	count, _, _ := a.subscription.Pending()
	return count > 0
}

func (a *announcements) close() { unsubscribe(a.subscription) }
