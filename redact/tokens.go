package redact

import (
	"bytes"
	"encoding/base64"
	"strings"
	"sync"
)

// A shape is a provider's format for keys: a prefix, then a run of some bytes.
// The length is a minimum, and the whole run is taken, so that a longer future
// format leaks no tail.
type shape struct {
	prefixes string // separated by spaces
	body     class
	length   int
	vague    bool // words start so too, so the body must look random
}

var shapes = []shape{
	// Models and AI tools.
	{"sk-ant-api sk-ant-admin sk-ant-oat sk-ant-ort sk-ant-sid sk-proj- sk-svcacct- sk-admin- sk-or-v1-", urlSafe, 16, false},
	{"sk-", urlSafe, 16, true},
	{"gsk_ pplx-", alnum, 40, false},
	{"xai-", urlSafe, 70, false},
	{"r8_ hf_ api_org_", alnum, 34, false},
	{"lsv2_pt_ lsv2_sk_", urlSafe, 32, false},
	{"nvapi- csk- tvly- pcsk_ jina_ tgp_v1_ wandb_v1_", urlSafe, 32, true},
	// Clouds.
	{"AIza", urlSafe, 35, false},
	{"GOCSPX-", urlSafe, 24, false},
	{"ya29.", dotted, 30, true},
	{"AKIA ASIA ABIA ACCA", upper | digit, 16, false},
	{"ABSK", base64Std | equals, 100, false},
	{"LTAI", alnum, 16, true},
	// Code hosts and CI.
	{"ghp_ gho_ ghu_ ghr_", alnum, 30, false},
	{"ghs_", dotted, 30, false},
	{"github_pat_", urlSafe, 22, false},
	{"glpat- gldt- glrt- glptt- glcbt- glft- glsoat- gloas- glagent- glimt-", dotted, 20, false},
	{"ATBB CCIPAT_ bkua_ sqp_ squ_ sqa_", urlSafe, 28, true},
	// Chat and payments.
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp- xoxe.xoxb- xoxe.xoxp-", urlSafe, 16, false},
	{"sk_live_ sk_test_ rk_live_ rk_test_", alnum, 16, false},
	{"whsec_", base64Std | equals, 24, false},
	{"sq0atp- sq0csp-", urlSafe, 22, false},
	{"shpat_ shpss_ shpca_ shppa_", hexDigit, 32, false},
	// Package registries.
	{"npm_", alnum, 36, false},
	{"pypi-AgE", urlSafe, 30, false},
	{"rubygems_", hexDigit, 48, false},
	{"dckr_pat_ dckr_oat_", urlSafe, 20, false},
	{"AKCp", alnum, 64, false},
	// Hosting and databases.
	{"vcp_ vck_ vci_ vca_ vcr_ nfp_ rnd_ npg_ napi_", alnum, 20, true},
	{"sbp_ sb_secret_ pscale_tkn_ pscale_pw_ pscale_oauth_ HRKU-", urlSafe, 22, false},
	{"dop_v1_ doo_v1_ dor_v1_ dapi pul-", hexDigit, 32, false},
	{"hvs. hvb. hvr.", urlSafe, 24, true},
	{"dp.pt. dp.st. dp.sa. dp.ct.", dotted, 40, false},
	{"tskey-", urlSafe, 16, true},
	{"fm2_ fo1_", base64Any | equals, 40, true},
	// Work tools.
	{"SG.", dotted, 40, true},
	{"lin_api_ lin_oauth_ ntn_", alnum, 32, false},
	{"figd_ PMAK- xkeysib- NRAK- glsa_ phx_", urlSafe, 27, false},
	{"ATATT3 ops_eyJ sntrys_ sntryu_ glc_eyJ", base64Any | equals, 32, false},
	{"AGE-SECRET-KEY-1", upper | digit, 50, false},
	{"sn_", urlSafe, 16, true},
}

// A hook is a URL whose path, after a prefix, is a secret.
var hooks = [...]string{"hooks.slack.com/services/", "hooks.slack.com/workflows/", "hooks.slack.com/triggers/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/"}

// shapesByStart holds a shape for each prefix, under its first byte and the low
// bits of its second.
var shapesByStart = sync.OnceValue(func() *[128][8][]shape {
	var index [128][8][]shape
	for _, sh := range shapes {
		for prefix := range strings.FieldsSeq(sh.prefixes) {
			bucket := &index[prefix[0]][prefix[1]%8]
			*bucket = append(*bucket, shape{prefix, sh.body, sh.length, sh.vague})
		}
	}
	return &index
})

// tokens looks for keys that start at a word between from and to.
func (s *scanner) tokens(from, to int) {
	index := shapesByStart()
	for i := max(pastEscape(s.text, from), s.tokenMark); i < to; {
		end := s.providerKey(i, index[s.text[i]%128][at(s.text, i+1)%8])
		if end == i {
			end = s.otherToken(i)
		}
		s.tokenMark = end
		i = skip(s.text[:to], end, alnum) + 1
	}
}

// providerKey adds the key at i if it has one of the shapes. It returns where
// the next key may start, which is i if nothing here comes close.
func (s *scanner) providerKey(i int, candidates []shape) (next int) {
	next = i
	for _, sh := range candidates {
		if !hasAt(s.text, i, sh.prefixes) {
			continue
		}
		start := i + len(sh.prefixes)
		end := skipBack(s.text, start, skip(s.text, start, sh.body), dot)
		body := s.text[start:end]
		if len(body) < sh.length {
			continue
		}
		next = end
		if sh.body&lowerRest == 0 && alnum.has(at(s.text, end)) || sh.vague && !random(body) || standIn(body) {
			continue
		}
		s.addToken(apiKey, i, end)
		break
	}
	return next
}

// standIn reports whether a key's body is one that documentation uses.
func standIn(body []byte) bool {
	return !random(body) && mentions(body[:min(len(body), judged)], "your", "here", "placeholder") || bytes.Contains(body, []byte("xxxxxxxx")) || bytes.Contains(body, []byte("XXXXXXXX"))
}

func (s *scanner) addToken(k kind, start, end int) {
	s.add(k, start, end)
	s.tokenEnd = end
}

// otherToken is providerKey for the formats that a shape cannot describe.
func (s *scanner) otherToken(i int) (next int) {
	switch text := s.text; text[i] {
	case 'e':
		if hasAt(text, i, "eyJ") || hasAt(text, i, "eyA") || hasAt(text, i, "ewo") {
			return s.webToken(i)
		}
	case 'a': // HCP Terraform: 14 characters, .atlasv1. and the rest
		if hasAt(text, i-1, ".atlasv1.") {
			return s.tokenAround(pastEscape(text, skipBack(text, i-32, i-1, alnum)), i+len("atlasv1."), urlSafe|equals, 40)
		}
	case 'A': // Telegram: the bot's number, a colon and 35 characters
		if bot := pastEscape(text, skipBack(text, i-14, i-1, digit)); hasAt(text, i-1, ":AA") && i-bot > 8 {
			return s.tokenAround(bot, i, urlSafe, 35)
		}
	case 'h', 'd':
		for _, hook := range hooks {
			if hasAt(text, i, hook) {
				return s.tokenAround(i+len(hook), i+len(hook), base64Any, 32)
			}
		}
	}
	return i
}

// tokenAround adds the key from start on, if a long enough run of c is at body.
func (s *scanner) tokenAround(start, body int, c class, length int) (end int) {
	end = skip(s.text, body, c)
	if end-body >= length && !standIn(s.text[body:end]) {
		s.addToken(apiKey, start, end)
	}
	return end
}

// webToken adds the JWT, signed or encrypted, that starts at i.
func (s *scanner) webToken(i int) (next int) {
	header := skip(s.text, i, urlSafe)
	if at(s.text, header) != '.' {
		return header
	}
	decoded, _ := base64.RawURLEncoding.AppendDecode(make([]byte, 0, 256), s.text[i:header]) // judged by what does decode
	if !bytes.Contains(decoded, []byte(`"alg"`)) {
		return header
	}
	end := skipBack(s.text, header, skip(s.text, header, dotted), dot)
	if end-header > len(".e30.") {
		s.addToken(jwt, i, end)
	}
	return end
}
