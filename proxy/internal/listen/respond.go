package listen

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatbelt/seatbelt/proxy/internal/wire"
)

const (
	// eventID holds a stream's number, and how many of its messages have been sent.
	eventID = "%d-%d"

	// A reply that takes longer than firstBeat comes in a stream, where a comment
	// at each beat keeps clients and proxies from giving up on it.
	firstBeat = 5 * time.Second
	beat      = 15 * time.Second
)

// A responder writes one stream to one HTTP response.
type responder struct {
	w      http.ResponseWriter
	stream *stream
	primes bool // the client can take an event that is only an id
	eager  bool // the headers go out before there is a message

	started bool
}

// respond returns when the stream has ended or the client has gone.
func (r *responder) respond(ctx context.Context, from int) {
	wake, complete := r.stream.attach(from), false
	defer func() { r.stream.detach(wake, complete) }()
	beats := time.NewTimer(firstBeat)
	defer beats.Stop()
	for due := r.eager; ; {
		b := r.stream.next(wake)
		if b.last || len(b.messages) > 0 || due && !r.stream.plain {
			if err := r.write(b); err != nil || b.last {
				complete = err == nil
				return
			}
			beats.Reset(beat)
		}
		select {
		case <-wake:
			due = false
		case <-beats.C:
			due = true
		case <-ctx.Done():
			return
		}
	}
}

func (r *responder) write(b batch) error {
	control := http.NewResponseController(r.w)
	if err := control.SetWriteDeadline(time.Now().Add(transferTimeout)); err != nil {
		return err
	}
	if !r.started && !r.eager && b.last && len(b.messages) == 1 {
		r.writeWhole(b.status, b.messages[0])
		return nil
	}
	if !r.started {
		if b.last && len(b.messages) == 0 && (r.eager || r.stream.plain) {
			r.w.WriteHeader(http.StatusNoContent) // which tells an event stream's reader not to come back
			return nil
		}
		r.start(b.after)
	}
	// The writer keeps its first error, for Flush to return.
	for i, message := range b.messages {
		if r.stream.resumable {
			fmt.Fprintf(r.w, "id: "+eventID+"\n", r.stream.number, b.after+i+1)
		}
		r.writeEvent(message)
	}
	if len(b.messages) == 0 {
		_, _ = io.WriteString(r.w, ":\n\n")
	}
	return control.Flush()
}

const eventStart, eventEnd = "event: message\ndata: ", "\n\n"

func (r *responder) writeEvent(message []byte) {
	_, _ = io.WriteString(r.w, eventStart)
	_, _ = r.w.Write(message)
	_, _ = io.WriteString(r.w, eventEnd)
}

// writeWhole writes a reply that nothing came before, with its length and so
// in one piece. Where it may, it writes an event stream, as the official SDKs do.
func (r *responder) writeWhole(status int, message []byte) {
	if r.stream.plain || status != http.StatusOK {
		writeJSON(r.w, status, message)
		return
	}
	r.setStreamHeaders()
	r.w.Header()["Content-Length"] = []string{strconv.Itoa(len(r.preamble()) + len(eventStart+eventEnd) + len(message))}
	_, _ = io.WriteString(r.w, r.preamble())
	r.writeEvent(message)
}

func (r *responder) start(after int) {
	r.started = true
	r.setStreamHeaders()
	r.w.Header().Set("X-Accel-Buffering", "no")
	_, _ = io.WriteString(r.w, r.preamble())
	if r.primes {
		r.stream.markNumbered()
		fmt.Fprintf(r.w, "id: "+eventID+"\ndata:\n\n", r.stream.number, after)
	}
}

// preamble tells a legacy client how soon to come back to a broken stream.
func (r *responder) preamble() string {
	if r.stream.resumable {
		return "retry: 1000\n"
	}
	return ""
}

func (r *responder) setStreamHeaders() {
	r.w.Header()["Content-Type"] = []string{wire.StreamType}
	r.w.Header()["Cache-Control"] = []string{"no-store"}
}

func writeJSON(w http.ResponseWriter, status int, message []byte) {
	w.Header()["Content-Type"] = []string{wire.JSONType}
	w.Header()["Content-Length"] = []string{strconv.Itoa(len(message))}
	w.WriteHeader(status)
	_, _ = w.Write(message) // a client that has gone needs no answer
}

// accept answers a notification or a response, given the outcome of sending it on.
func accept(w http.ResponseWriter, err error) {
	if err != nil {
		turnAway(w, http.StatusBadGateway, err.Error())
		return
	}
	w.WriteHeader(http.StatusAccepted)
}

func acceptsStream(r *http.Request) bool {
	return slices.ContainsFunc(r.Header["Accept"], func(accept string) bool { return strings.Contains(strings.ToLower(accept), wire.StreamType) })
}
