package approval

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// An Elicit sends the client the params of an elicitation/create request, and
// returns its result and how long that took. It must return once ctx ends.
type Elicit func(ctx context.Context, params []byte) (result jsontree.Value, took time.Duration, err error)

// ErrDeferred is how an [Elicit] says that the client will answer by sending
// the call again. [Connection.Ask] then returns it.
var ErrDeferred = errors.New("the client answers by retrying the call")

// form returns the params of an elicitation. Revision 2025-06-18 has no mode,
// no oneOf and no default for an enum; enumNames is valid in every revision.
func form(s sheet, id string) ([]byte, error) {
	choice := struct {
		Type      string   `json:"type"`
		Title     string   `json:"title"`
		Enum      []answer `json:"enum"`
		EnumNames []string `json:"enumNames"`
	}{Type: "string", Title: "Answer", Enum: s.Offers}
	for _, a := range s.Offers {
		choice.EnumNames = append(choice.EnumNames, a.label())
	}
	property, err := json.Marshal(choice)
	return fmt.Appendf(nil, `{"message":%s,"requestedSchema":{"type":"object","properties":{"answer":%s},"required":["answer"]}}`,
		jsontree.Quote("Seatbelt: "+s.text(id)), property), err
}

// ask puts the question to the client. Accepting the form approves nothing by
// itself: the content must name an answer that was offered.
func (e Elicit) ask(ctx context.Context, s sheet, id string) (answer, error) {
	params, err := form(s, id)
	if err != nil {
		return "", err
	}
	result, took, err := e(ctx, params)
	if err != nil {
		return "", err
	}
	switch result.Get("action").Text() {
	case "accept":
		return s.offered(result.Get("content").Get("answer").Text()).considered(took), nil
	case "decline":
		return deny.considered(took), nil
	default:
		return "", nil
	}
}
