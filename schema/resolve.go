package schema

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Resolve returns the settings for one tool, named as its server names it. The
// most specific level wins: server__tool, tool, server, global. Context is
// merged key by key. The caller must not change what the result points to.
func (c *Config) Resolve(server, tool string) Settings {
	settings := c.Settings
	for i := range c.Servers {
		if c.Servers[i].Name == server {
			settings.override(&c.Servers[i].Settings)
		}
	}
	if len(c.Tools) == 0 {
		return settings
	}
	if entry, ok := c.Tools[tool]; ok && !c.posesAsAnother(server, tool) {
		settings.override(&entry.Settings)
	}
	if entry, ok := c.Tools[server+"__"+tool]; ok {
		settings.override(&entry.Settings)
	}
	return settings
}

// posesAsAnother reports whether a tool's own name starts with another
// server's prefix. An entry of that name is meant for the other server.
func (c *Config) posesAsAnother(server, tool string) bool {
	return slices.ContainsFunc(c.Servers, func(other Server) bool {
		return other.Name != server && strings.HasPrefix(tool, other.Name+"__")
	})
}

func (s *Settings) override(with *Settings) {
	s.FailMode = cmp.Or(with.FailMode, s.FailMode)
	s.PayloadMode = cmp.Or(with.PayloadMode, s.PayloadMode)
	s.Timeout = cmp.Or(with.Timeout, s.Timeout)
	s.Bypass = cmp.Or(with.Bypass, s.Bypass)
	if with.RedactResults != nil {
		s.RedactResults = with.RedactResults
	}
	switch {
	case len(s.Context) == 0:
		s.Context = with.Context
	case len(with.Context) > 0:
		s.Context = maps.Clone(s.Context)
		maps.Copy(s.Context, with.Context)
	}
}

// AuditLog returns the audit log's path: flag, else logFile, else the one in
// seatbelt's home. c may be nil, as it is while a policy is broken.
func (c *Config) AuditLog(env Env, flag string) string {
	switch {
	case flag != "":
		return env.Abs(flag)
	case c != nil && c.LogFile != "":
		return c.LogFile
	}
	return filepath.Join(env.Home(), "audit.jsonl")
}
