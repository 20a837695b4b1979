package streams

import (
	"context"
	"fmt"
)

// Preload gives new readers of the same Logs their first messages in one exchange with the server,
// where each would take one of its own. A reader that gets nothing fetches for itself, and finds out why.
func Preload(ctx context.Context, readers []*Reader) {
	if len(readers) == 0 {
		return
	}
	s, waiting := readers[0].log.stream, map[string]*Reader{}
	var requests [][]byte
	for _, r := range readers {
		if subject := r.log.subject; checkKey(r.log.key) == nil && s.screenAll(ctx, subject) == nil {
			waiting[subject], requests = r, append(requests, fmt.Appendf(nil, `{"seq":1,"next_by_subj":%q}`, subject))
		}
	}
	messages, _ := s.getDirect(ctx, requests)
	for _, message := range messages {
		if r := waiting[message.subject]; r != nil {
			_ = r.take(message)
		}
	}
}
