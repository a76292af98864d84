package redact

import (
	"bytes"
	"slices"
)

// number looks at the digits around i, which may start a card, an SSN or a phone number.
func (s *scanner) number(i int) {
	start := skipBack(s.text, s.numberMark, i, digit)
	s.numberMark = skip(s.text, i, digit)
	if at(s.text, start-1) == '%' {
		start = pastEscape(s.text, start)
	}
	if s.numberMark-start < 10 && !separatesDigits(at(s.text, s.numberMark)) {
		return
	}
	if end := s.card(start); end > 0 {
		s.addNumber(creditCard, start, end)
	} else if fits(s.text, start, "000-00-0000") && validSSN(s.text[start:]) {
		s.addNumber(usSSN, start, start+len("000-00-0000"))
	} else {
		s.phone(start)
	}
}

func separatesDigits(c byte) bool { return c == ' ' || c == '-' || c == '.' || c == '(' || c == ')' }

// addNumber adds a number unless it is part of a longer id, fraction or list.
func (s *scanner) addNumber(k kind, start, end int) {
	before, after := at(s.text, start-1), at(s.text, end)
	word := skipBack(s.text, start-4, start, alnum)
	switch {
	case before == '_', alnum.has(before) && pastEscape(s.text, word) != start, (alnum | underscore).has(after):
	case before == '.' && !letter.has(at(s.text, start-2)), before == '-' && (k == creditCard || alnum.has(at(s.text, start-2))):
	case after == '.' && digit.has(at(s.text, end+1)), after == '-' && alnum.has(at(s.text, end+1)):
	default:
		s.add(k, start, end)
		s.numberMark = end
	}
}

// fits reports whether the text at i has the layout, in which 0 is any digit.
func fits(text []byte, i int, layout string) bool {
	for j := range len(layout) {
		if c := at(text, i+j); layout[j] == '0' && !digit.has(c) || layout[j] != '0' && c != layout[j] {
			return false
		}
	}
	return true
}

func validSSN(ssn []byte) bool {
	return ssn[0] != '9' && !hasAt(ssn, 0, "000") && !hasAt(ssn, 0, "666") && !hasAt(ssn, 4, "00") && !hasAt(ssn, 7, "0000")
}

var cardLayouts = [...]string{"0000 0000 0000 0000", "0000-0000-0000-0000", "0000 000000 00000", "0000-000000-00000", "0000 000000 0000", "0000-000000-0000"}

// issuers gives the ranges of a card's first four digits, and its lengths.
var issuers = [...]struct {
	from, to          string
	shortest, longest int
}{
	{"4000", "4999", 16, 16}, // Visa
	{"5100", "5599", 16, 16}, // Mastercard
	{"2221", "2720", 16, 16},
	{"3400", "3499", 15, 15}, // American Express
	{"3700", "3799", 15, 15},
	{"6011", "6011", 16, 16}, // Discover
	{"6440", "6599", 16, 16},
	{"6200", "6299", 16, 19}, // UnionPay
	{"3528", "3589", 16, 16}, // JCB
	{"3000", "3059", 14, 14}, // Diners Club
	{"3600", "3699", 14, 14},
	{"3800", "3899", 14, 14},
}

// card returns the end of the card number at start, or 0.
func (s *scanner) card(start int) int {
	end := s.numberMark
	if end-start == 4 {
		i := slices.IndexFunc(cardLayouts[:], func(layout string) bool { return fits(s.text, start, layout) })
		if i < 0 {
			return 0
		}
		if end = start + len(cardLayouts[i]); amongGroups(s.text, start, end) {
			return 0
		}
	}
	if end-start < 14 || end-start > 19 {
		return 0
	}
	sum, count := 0, 0
	for _, c := range slices.Backward(s.text[start:end]) {
		if digit.has(c) {
			d := int(c-'0') << (count % 2) // Luhn's check
			sum, count = sum+d/10+d%10, count+1
		}
	}
	for _, issuer := range issuers {
		if first := s.text[start : start+4]; sum%10 == 0 && issuer.from <= string(first) && string(first) <= issuer.to && issuer.shortest <= count && count <= issuer.longest {
			return end
		}
	}
	return 0
}

// amongGroups reports whether two more groups of four or five hex digits stand
// beside the groups from start to end. A card may have one, such as its expiry.
func amongGroups(text []byte, start, end int) bool {
	groups := 0
	for range 2 {
		if from := skipBack(text, start-7, start-1, hexDigit); space.has(at(text, start-1)) && start-from >= 5 && start-from <= 6 {
			groups, start = groups+1, from
		}
		if to := skip(text[:min(end+7, len(text))], end+1, hexDigit); space.has(at(text, end)) && to-end >= 5 && to-end <= 6 {
			groups, end = groups+1, to
		}
	}
	return groups >= 2
}

var phoneLayouts = [...]string{"000-000-0000", "000.000.0000", "(000) 000-0000", "(000)000-0000", "(000) 000 0000"}

// phone adds the number whose first group of three or more digits is at group:
// an international one, or a North American one with punctuation.
func (s *scanner) phone(group int) {
	const longestLead = len("+44 (0) 20 ")
	lead := group
	for lead > group-longestLead && (digit.has(at(s.text, lead-1)) || separatesDigits(at(s.text, lead-1))) {
		lead--
	}
	if at(s.text, lead-1) == '+' && s.internationalPhone(lead-1) {
		return
	}
	start := group
	if at(s.text, start-1) == '(' && at(s.text, start+3) == ')' {
		start--
	}
	for _, layout := range phoneLayouts {
		if end := start + len(layout); fits(s.text, start, layout) && s.text[group] >= '2' {
			if hasAt(s.text, start-2, "1-") {
				start -= 2
			}
			s.addNumber(phone, start, end)
			return
		}
	}
}

func (s *scanner) internationalPhone(plus int) bool {
	end, count, groups := plus+1, 0, 0
	for i := end; count <= 15; groups++ {
		next := skip(s.text[:min(i+16, len(s.text))], i, digit)
		if next == i {
			break
		}
		end, count, i = next, count+next-i, next
		for i < end+2 && separatesDigits(at(s.text, i)) {
			i++
		}
	}
	first, before := at(s.text, plus+1), at(s.text, plus-1)
	fraction := groups == 2 && bytes.IndexByte(s.text[plus:end], '.') >= 0
	if count < 10 || count > 15 || groups == 1 && count < 11 || first == '0' || first == '1' && count != 11 || fraction || before == ')' || before == ']' {
		return false
	}
	s.addNumber(phone, plus, end)
	return true
}
