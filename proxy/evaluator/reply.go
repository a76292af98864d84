package evaluator

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// A Reply is an evaluator's decision.
type Reply struct {
	Verdict      schema.Verdict // allow, warn, review or deny
	Reasons      []string
	Alternatives []string
	TraceID      string
}

func (c *Client) readReply(text []byte) (Reply, error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	answer, err := jsontree.Parse(text)
	if err != nil {
		if jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) {
			return Reply{}, fmt.Errorf("sent a reply with %w", err)
		}
		return Reply{}, fmt.Errorf("%w: its reply is not JSON", ErrUnreachable)
	}
	reply := Reply{TraceID: answer.Get("trace_id").Text()}
	if c.config.Kind == schema.OPA {
		reply.TraceID = answer.Get("decision_id").Text()
		switch answer = answer.Get("result"); {
		case !answer.Exists():
			return Reply{}, errors.New("has no decision at this path: check baseUrl, and give the rule a default")
		case answer.True():
			reply.Verdict = schema.Allow
			return reply, nil
		case answer.Kind() == jsontree.Bool:
			reply.Verdict = schema.Deny
			return reply, nil
		}
	}
	if reply.Verdict.UnmarshalText(answer.Get("decision").Bytes()) != nil || reply.Verdict == schema.Ask {
		return Reply{}, errors.New("answered without a decision of allow, warn, review or deny")
	}
	if reason := answer.Get("reasons").Text(); reason != "" {
		reply.Reasons = []string{reason}
	}
	for reason := range answer.Get("reasons").Items() {
		if reason.Kind() == jsontree.String {
			reply.Reasons = append(reply.Reasons, reason.Text())
		} else {
			reply.Reasons = append(reply.Reasons, string(reason.Raw()))
		}
	}
	for alternative := range answer.Get("alternatives").Items() {
		if description := alternative.Get("description").Text(); description != "" {
			reply.Alternatives = append(reply.Alternatives, description)
		}
	}
	return reply, nil
}

// statusError explains a status other than 2xx. It quotes nothing of the
// reply, which may echo the key or the payload.
func statusError(response *http.Response, body []byte) error {
	status := response.StatusCode
	wait, err := strconv.Atoi(response.Header.Get("Retry-After"))
	switch {
	case status >= 500:
		return fmt.Errorf("%w: it answered HTTP %d", ErrUnreachable, status)
	case status < 400:
		return fmt.Errorf("answered with a redirect (HTTP %d), which is not followed: check baseUrl", status)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("refused the API key (HTTP %d)", status)
	case status == http.StatusUnprocessableEntity, status == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("refused the request as invalid or too large (HTTP %d)", status)
	case status != http.StatusTooManyRequests:
		return fmt.Errorf("refused the request (HTTP %d)", status)
	case bytes.Contains(body, []byte("evaluations_cap")):
		return errors.New("says that the monthly quota of evaluations is used up (HTTP 429)")
	case err == nil:
		return fmt.Errorf("is throttling requests (HTTP 429); retry in %d s", wait)
	}
	return errors.New("is throttling requests (HTTP 429)")
}
