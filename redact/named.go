package redact

type secretName struct{ kind kind }

const data = 0

func (secretName) exists() bool                         { return false }
func nameOf([]byte) secretName                          { return secretName{} }
func flagName(string) secretName                        { return secretName{} }
func (s *scanner) namedValue(secretName, int, int, int) {}
func (s *scanner) name(i int)                           { s.armoredKey(i) }
func literal(v []byte) bool                             { return len(v) > 0 && v[0] != 0x24 && v[0] != 0x5b }
