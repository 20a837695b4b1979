package streams

import (
	"context"
	"fmt"
	"slices"
)

// lastsAtOnce bounds the messages that are on their way to one caller.
const lastsAtOnce = 64

// lasts asks any replica for the last messages of many subjects, without waiting for each. It may
// miss some and return old ones, so callers check what they get, and find out why by the slow way.
func (s *stream) lasts(ctx context.Context, subjects []string) map[string]stored {
	found := make(map[string]stored, len(subjects))
	for some := range slices.Chunk(subjects, lastsAtOnce) {
		requests := make([][]byte, len(some))
		for i, subject := range some {
			if s.screenLast(subject) != nil {
				return found
			}
			requests[i] = fmt.Appendf(nil, `{"last_by_subj":%q}`, subject)
		}
		messages, err := s.getDirect(ctx, requests)
		if err != nil {
			return found
		}
		for _, message := range messages {
			found[message.subject] = message
		}
	}
	return found
}

// Preload takes new readers of one Logs, and fetches together the logs that are a single message.
func Preload(ctx context.Context, readers []*Reader) {
	var subjects []string
	for _, r := range readers {
		if r.end.Messages == 1 && checkKey(r.log.key) == nil {
			subjects = append(subjects, r.log.subject)
		}
	}
	if len(subjects) == 0 {
		return
	}
	found := readers[0].log.stream.lasts(ctx, subjects)
	for _, r := range readers {
		if message, got := found[r.log.subject]; got {
			_ = r.take(message) // A reader that could not take it fetches for itself.
		}
	}
}
