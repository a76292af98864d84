package redact

import "testing"

func TestVisible(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"plain é 中文 😀":          "plain é 中文 😀",
		"a\nb\rc\td":            `a\nb\rc\td`,
		"\x1b[2J\x00\x7f\u009b": `\u001b[2J\u0000\u007f\u009b`,
		"exe\u202etxt\u2028":    `exe\u202etxt\u2028`,
		"a\u200b\u00a0\u3164":   `a\u200b\u00a0\u3164`,
		"a\ufe0f\U000e0041":     `a\ufe0f\U000e0041`,
		"a\x9b\xff":             "a\ufffd\ufffd",
	} {
		if got := Visible(text); got != want || Visible(got) != got {
			t.Errorf("Visible(%+q) is %+q, want %+q", text, got, want)
		}
	}
}
