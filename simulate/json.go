package simulate

import (
	"maps"
	"slices"
	"strconv"

	"github.com/seatbelt/seatbelt/schema"
	"github.com/seatbelt/seatbelt/schema/jsontree"
)

// AppendJSON appends the result as one JSON object. It is written by hand, since
// encoding by reflection would take longer than judging.
func (s *Simulator) AppendJSON(dst []byte, r Result, explain bool) []byte {
	redactor := s.Rulebook().Redactor
	o := object(append(dst, '{')).
		number("line", r.Record.Line).text("server", r.Server).text("tool", r.Tool).
		text("decision", r.Decision).text("rule", r.Rule).texts("reasons", r.Reasons).
		flag("uncertain", r.Uncertain).flag("degraded", r.Degraded).flag("forwarded", r.Forwarded).
		raw("arguments", r.Arguments).raw("redactions", []byte("{"))
	o = o[:len(o)-1]
	if len(r.Redactions) > 0 {
		for _, secretType := range slices.Sorted(maps.Keys(r.Redactions)) {
			o = o.number(secretType, r.Redactions[secretType])
		}
	}
	o = append(o.end('}'), ',')
	var sentTo []byte
	if url := r.SentTo(); url != "" {
		sentTo = jsontree.Quote(url)
	}
	o = o.raw("payload", r.Payload()).raw("sentTo", sentTo).text("file", s.shownFile(r.Record.File))

	if r.Kind != schema.Tool {
		o = o.text("kind", string(r.Kind))
	}
	if r.RulePos.Line > 0 {
		o = o.text("ruleFile", r.RulePos.File).number("ruleLine", r.RulePos.Line)
	}
	if len(r.Marks) > 0 {
		o = o.texts("marks", r.Marks)
	}
	if r.Record.Recorded != "" {
		o = o.text("recorded", redactor.Text(r.Record.Recorded))
	}
	if r.Record.Expect != "" || r.Record.ExpectRule != "" {
		o = o.text("expect", r.Record.Expect).flag("missed", r.Missed())
	}
	if r.Baseline != nil {
		o = o.raw("baseline", object("{").text("decision", r.Baseline.Decision).text("rule", r.Baseline.Rule).end('}'))
	}
	if explain {
		steps := object("[")
		for _, step := range r.Explain() {
			steps = append(steps, '{').text("rule", step.Rule.Label).text("file", step.Rule.Pos.File).number("line", step.Rule.Pos.Line).
				text("applies", step.Applies.String()).text("why", step.Why)
			steps = append(steps.end('}'), ',')
		}
		o = o.raw("explain", steps.end(']'))
	}
	return o.end('}')
}

// shownFile returns a file's name without any secret in it.
func (s *Simulator) shownFile(name string) string {
	if s.file[0] != name {
		s.file = [2]string{name, s.Rulebook().Redactor.Text(name)}
	}
	return s.file[1]
}

// An object is an unfinished JSON object. Each member is followed by a comma.
type object []byte

func (o object) key(key string) object { return append(jsontree.AppendQuote(o, key), ':') }

func (o object) text(key, value string) object {
	return append(jsontree.AppendQuote(o.key(key), value), ',')
}

func (o object) number(key string, value int) object {
	return append(strconv.AppendInt(o.key(key), int64(value), 10), ',')
}

func (o object) flag(key string, value bool) object {
	return append(strconv.AppendBool(o.key(key), value), ',')
}

// raw adds JSON text, or null for none.
func (o object) raw(key string, value []byte) object {
	if value == nil {
		value = []byte("null")
	}
	return append(append(o.key(key), value...), ',')
}

func (o object) texts(key string, values []string) object {
	o = append(o.key(key), '[')
	for _, value := range values {
		o = append(jsontree.AppendQuote(o, value), ',')
	}
	return append(o.end(']'), ',')
}

func (o object) end(bracket byte) object {
	if o[len(o)-1] == ',' {
		o = o[:len(o)-1]
	}
	return append(o, bracket)
}
