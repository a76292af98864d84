package redact

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seatbelt/seatbelt/schema"
)

var providerKeys = strings.Fields(`
	sk-ant-api03-<u93>AA sk-ant-admin01-<u93> sk-ant-oat01-<u95> sk-ant-ort01-<u95>
	sk-proj-<u156> sk-svcacct-<u156> sk-admin-<u124> sk-or-v1-<hex64> sk-<an48> sk-<hex32>
	gsk_<an52> xai-<u70> pplx-<an48> r8_<an37> hf_<l34> lsv2_pt_<hex32>_<hex10> lsv2_sk_<hex32>_<hex10>
	nvapi-<u64> tvly-dev-<an32> pcsk_<an6>_<an63>
	AIza<u35> GOCSPX-<u28> ya29.<u120> AKIA<cap16> ASIA<cap16> ABIA<cap16> ACCA<cap16> ABSK<b128>
	ghp_<an36> gho_<an36> ghu_<an36> ghs_<an36> ghr_<an76> ghs_<d7>_<u36>.<u300>.<u180> github_pat_<an22>_<an59>
	glpat-<u20> gldt-<u20> glrt-<u20> glpat-<u27>.01.<an9>
	xoxb-<d12>-<d13>-<an24> xoxp-<d12>-<d12>-<d13>-<hex32> xoxa-2-<an30> xoxr-<an30> xoxs-<d10>-<hex40> xoxe-1-<an146>
	xoxe.xoxp-1-<an160> xapp-1-<cap11>-<d13>-<hex64>
	sk_live_<an24> sk_test_<an99> rk_live_<an99> rk_test_<an24> whsec_<an32> shpat_<hex32> sq0atp-<u22>
	npm_<an36> pypi-AgEI<u170> rubygems_<hex48> dckr_pat_<u27> dckr_oat_<u32>
	vcp_<u56> vck_<u56> ATBB<an24>.<u6>=<cap8> rnd_<an28> napi_<an64> pscale_tkn_<an20>.<an22> sbp_<hex40> sb_secret_<u31> dop_v1_<hex64> dapi<hex32> hvs.<u95> <an14>.atlasv1.<an67>
	tskey-auth-<an12>-<an32> dp.st.dev.<an43> pscale_pw_<u43> nfp_<an36> pul-<hex40>
	SG.<u22>.<u43> lin_api_<an40> ntn_<d11><an35> figd_<u40> ATATT3<u177>=<cap8> sntryu_<hex64> glsa_<an32>_<hex8>
	ops_eyJ<b600> AGE-SECRET-KEY-1<cap58> sn_<an32> sn_live_<an24> PMAK-<hex24>-<hex34> <d10>:AA<u33>`)

func TestProviderKeysAreFoundWhereverTheyStand(t *testing.T) {
	t.Parallel()
	places := []string{"@", "use @.", `"@"`, `a\n@\nb`, "x=@&y", "?q=a%20@", "https://host/@?a", "\x1b[32m@\x1b[0m", "é@é", "(@)", "-- @"}
	for _, template := range providerKeys {
		for seed := range uint64(20) {
			key := draw(template, seed)
			for _, place := range places {
				text := strings.Repeat(" ", int(seed)) + place
				if got, want := plain.Text(strings.Replace(text, "@", key, 1)), strings.Replace(text, "@", "[REDACTED:api_key]", 1); got != want {
					t.Fatalf("%s: got %q, want %q", key, got, want)
				}
			}
		}
	}
}

// The shortest keys with a vague prefix are told from words by their look, which can fail.
func TestShortRandomKeysAreRarelyMissed(t *testing.T) {
	t.Parallel()
	for _, template := range []string{"sk-<u16>", "sn_<an16>"} {
		missed := 0
		for seed := range uint64(2000) {
			if key := draw(template, seed); plain.Text(key) == key {
				missed++
			}
		}
		if missed > 20 {
			t.Errorf("%s: missed %d of 2000", template, missed)
		}
	}
}

func TestGeneratedPasswordsAreRarelyMissed(t *testing.T) {
	t.Parallel()
	for _, place := range []string{"DB_PASSWORD=%s\n", `{"password": "%s"}`, `password = '%s'`, "password: %s\n"} {
		missed := 0
		for seed := range uint64(2000) {
			password := draw("<p20>", seed)
			if strings.Contains(plain.Text(fmt.Sprintf(place, password)), password[4:16]) {
				missed++
			}
		}
		if t.Logf("%q: missed %d of 2000", place, missed); missed > 2000/50 {
			t.Error("that is more than 2%")
		}
	}
}

// Each secret stands between « and ».
var secrets = map[string][]string{
	"api_key": {
		"https://hooks.slack.com/services/«T<cap8>/B<cap10>/<an24>»",
		"https://discord.com/api/webhooks/«<d18>/<u68>»",
		"aws_secret_access_key = «<b40>»",
		"AWS_SECRET_ACCESS_KEY=«/<b39>»",
		`{"SecretAccessKey": "«<b40>»"}`,
		"AccountName=a;AccountKey=«<b86>==»;EndpointSuffix=core.windows.net",
		"export MAILGUN_KEY=«<hex32>»",
		"JWT_SECRET=«supersecret»",
		"SECRET_KEY_BASE=«<hex128>»",
		"SECRET_KEY = '«django-insecure-4(x!k2@9z$r#w8*q^e5&u1)t»'",
		"client_secret: «<an8>~<u31>»",
		"curl -H 'X-Api-Key: «<hex32>»' https://host",
		"https://host/v1?key=«<an32>»&q=1",
		"https://host/v1?q=1&api_key=«abc123def»#top",
		`apiKey: "«<hex32>»",`,
		`const apiKey: string = "«<hex32>»";`,
		"Authorization: Bearer «" + githubKey + "»",
		"https://x-access-token:«" + githubKey + "»@github.com/a/b",
		"https://«" + githubKey + "»@github.com/a/b", "url = https://«<an52>»@dev.azure.com/a/b",
		"otpauth://totp/a?secret=«<cap16>»&issuer=b", "auth: https://host/done?a=1&client_secret=«<an24>»\n", "PresharedKey = «<b43>=»",
	},
	"bearer_token": {
		"Authorization: Bearer «<an32>»",
		"authorization: bearer «abc123»",
		"Authorization: Basic «" + encoded("ann:pass") + "»",
		"Proxy-Authorization: Token «<hex40>»",
		"Authorization: «<an40>»", "Authorization: AWS4-HMAC-SHA256 «Credential=<cap20>/20260101/us-east-1/s3/aws4_request», SignedHeaders=host",
		`{"Authorization": "Bearer «<d2>|<an40>»"}`,
		`req.Header.Set("Authorization", "Bearer «<u40>»")`,
		"send Bearer «<an24>».",
		"CI_TOKEN=«<an12>»", "CI_TOKEN=${CI_TOKEN:-«<an24>»}",
		"Cookie: _ga=GA1.2.<d9>.<d10>; PHPSESSID=«<an26>»; theme=dark", `{"set-cookie": "connect.sid=«s%3A<u32>.<an43>»; Path=/"}`,
		"//registry.example.org/:_authToken=«<hex8>-<hex4>-<hex4>-<hex4>-<hex12>»",
		`{"access_token":"«<an30>»","expires_in":3600}`,
		`{"auth": "«` + encoded("ann:Xk29fjQp") + `»"}`,
		"token: «<an30>»", "app://done#access_token=«<an30>»&expires_in=1", `body = "oauth_token=«<an30>»&a=b"`,
		"tool --token «<an30>» -v",
		`"args": ["--token", "«abc123def»"]`,
	},
	"password": {
		"postgres://app:«hunter2»@db.example.org:5432/app",
		"smtp://ann@example.org:«hunter2»@mail.example.org:587",
		`{"Password": "«Swordfish»"}`, `"DB_PASSWORD": "«Swordfish»"`, `String PASSWORD = "«Swordfish»";`, "password: «Swordfish»\n", "  POSTGRES_PASSWORD: «SuperSecret»\n", "password: «my.pass.2024»\n",
		"define( 'DB_PASSWORD', '«hunter2»' );", "FROM a\nENV DB_PASSWORD «hunter2»\n",
		"data:\n  password: «cGFzcw==»\n", "password = «cGFzcw==»", "password: «swordfish=»\n", "DB_PASSWORD=«${k2V!x9Qm7Zw0#e4R»",
		"redis://:«swordfish»@localhost", "port 6379\nrequirepass «swordfish»\n", "password: |-\n  «hunter2»\nuser: ann",
		"  - DB_PASSWORD=${DB_PASSWORD:-«hunter2»}\n", `: "${DB_PASSWORD:='«hunter2»'}"`, "password: ${DB_PASSWORD:«swordfish»}",
		"mongodb+srv://app:«p@ss!w0rd»@cluster.example.org/db",
		`{"url":"postgres:\/\/app:«hunter2»@db\/app"}`,
		"DB_PASSWORD=«hunter2»\nDB_HOST=db",
		"DB_PASSWORD=«hunter2»\r\nDB_HOST=db",
		`A=1\nDB_PASSWORD=«swordfish»\nB=2`,
		"DB_PASS=«a,b;c&d#e)f»",
		"export PGPASSWORD='«c0rrect horse»'",
		"docker run -e MYSQL_ROOT_PASSWORD=«my-secret-pw» mysql",
		`{"password": "«swordfish»"}`,
		`{"password": "«secret»"}`,
		`{"password": "«correct horse battery staple»"}`,
		`{"password": "«a\"b\\»"}`,
		`{\"password\":\"«a1\\\"b»\",\"user\":\"ann\"}`,
		`{"password": «123456»}`,
		`{"name": "DB_PASSWORD", "value": "«swordfish»"}`,
		"- name: DB_PASSWORD\n  value: «swordfish»\n",
		`<add key="Password" value="«swordfish»"/>`,
		"<password>«swordfish»</password>",
		"db:\n  password: «swordfish» # local\n",
		"password = «Tr0ub4dor&3»",
		"spring.datasource.password=«swordfish»",
		`connect(user="ann", password="«swordfish»")`,
		`$config['password'] = '«swordfish»';`,
		`'password' => '«swordfish»',`,
		`password := "«hunter2»"`,
		"Server=db;User Id=sa;Password=«Sword!fish»;Encrypt=true",
		"host=db user=ann password=«hunter2» sslmode=off",
		"mysql --password=«swordfish» app",
		"CREATE ROLE ann PASSWORD '«swordfish»';",
		"machine host login ann password «swordfish»",
		"\ufeffpassword=«swordfish»\r\n", "    12\t  password: «swordfish»", "app.ini:3:password=«swordfish»", "@@\n+  password: «swordfish»",
		"Use password: «hunter2».", "DB_PASSWORD=«MyPassword»", "DB_PASSWORD=«Schwertfisch»", "DB_PASSWORD=«pässwört»", "DB_PASSWORD=«$ecret123»", `{"password": "«Blue Horse 42!»"}`, "the password: «secret123» (for now)",
	},
	"jwt":         {"«" + signedToken + "»", "Cookie: id=«" + signedToken + "»; a=b", "Authorization: Bearer «" + signedToken + "»"},
	"email":       {"«ann@example.org»", "Ann <«ann.lee+x@mail.example.co.uk»>.", `to\n«ann@example.org»`, "mailto:«ann@163.com»?subject=x", "«ann@example.org»: hello"},
	"credit_card": {"«4111111111111111»", "card «4242 4242 4242 4242» 12/30", "«5555-5555-5555-4444».", "«378282246310005»", "«3782 822463 10005»", "a,«6011111111111117»,b", `a\n«2223003122003222»`},
	"us_ssn":      {"«123-45-6789»", "SSN:«078-05-1120»."},
	"phone":       {"«415-555-0132»", "call «(415) 555-0132».", "«+1 415 555 0132»", "«+14155550132»", "«+44 20 7946 0958»", "«+1 (415) 555-0132»", "«1-800-555-0199»", "«415.555.0132»"},
}

var marked = regexp.MustCompile(`(?s)«.*»`)

func TestSecretsAreReplacedExactly(t *testing.T) {
	t.Parallel()
	for name, templates := range secrets {
		for _, template := range templates {
			text := draw(template, 0)
			want := marked.ReplaceAllString(text, "[REDACTED:"+name+"]")
			text = strings.NewReplacer("«", "", "»", "").Replace(text)
			if got := plain.Text(text); got != want {
				t.Errorf("%s\n got %s\nwant %s", text, got, want)
			}
			if again := plain.Text(want); again != want {
				t.Errorf("a placeholder was taken for a secret: %s became %s", want, again)
			}
		}
	}
}

var lookAlikes = []string{
	"1700000000004", "1767225600008", "550e8400-e29b-41d4-a716-446655440000", "41111111-1111-1111-1111-111111111111", "0.4111111111111111", "4111111111111111.5",
	"4111111111111112", "94111111111111111111", "id_4111111111111111", "1234567812345670", "-4111111111111111", "1000 4111 1111 1111 1111 2000",
	"git@github.com:a/b.git", "ssh://git@github.com/a/b", "logo@2x.png", "pkg@1.0.0-beta.rc", "@scope/pkg@latest", "golang.org/x/text@v0.3.0", "a@b.dot(c)", "aes128-gcm@openssh.com", "@app.route",
	"123-00-0000", "PN-123-45-6789-A", "000-12-3456", "666-12-3456", "923-45-6789", "2024-01-15",
	"rgb 255 255 1000", "192.168.100.1000", "+1234567890", "x = y +1.4155550132", "2024-01-15 10:00:00 +0100", "@@ -100,200 +1000,2000 @@",
	"sk-learn-model-selection-guide", "task-<an32>", "disk-<hex32>", "sk-ant-api03-your-key-goes-here", "ghp_" + strings.Repeat("x", 36), "npm_config_registry_with_a_rather_long_name_indeed", "ASIAPACIFICREGIONNAMEs",
	"Bearer authentication", "Authorization: Bearer ${TOKEN}", "Authorization: Bearer <token>", "Authorization: Bearer YOUR_API_KEY", `"Authorization": "Bearer " + token`, "Authorization: required",
	`password = os.Getenv("X")`, "token: ${TOKEN}", "max_tokens: 4096", `"nextPageToken": "<an40>"`, "progressToken=<an20>", `"jsonwebtoken": "^9.0.2"`, `"registry-auth-token": "5.0.1"`,
	"password: string", "password: string;", "password?: string", "password: Optional[str] = None", "password: SecretStr", "Password: cfg.Password,", "connect(password=password)", "self.password = password",
	`prompt("Password: ") + read("x")`, `"&token=" + token + "&a=1"`, `type = shown ? "password" : "text"`, `if password == "" {`, `const FieldPassword = "password"`, `envAPIKey = "ANTHROPIC_API_KEY"`,
	`"password": "The user's password"`, `"password": "Password"`, `"password": "********"`, `"password": ""`, `"password": null`, `"password": {"type": "string"}`, `"forgotPassword": "Vergessen"`,
	"DB_PASSWORD=", "DB_PASSWORD=$OTHER", "DB_PASSWORD=<your password>", "API_KEY=your_api_key_here", "PWD=/home/ann", "PASSWORD_FILE=/run/secrets/db", "PASSWORD_MIN_LENGTH=12", "password: !secret db", "id-token: write",
	"Enter your password: it must be long.", "The password is never stored.", "/etc/passwd: regular", "--- PASS: TestX1 (0.00s)", "secretName: tls-cert-2024", "PUBLIC_KEY=<an40>", `{"key": "<an40>"}`, `credentials: "include"`,
	"TIOCSETVERAUTH = 0x8004741c", "Password: password16,\n", "group:password:GID:users", `WWW-Authenticate: Bearer realm="a"`, "badge.svg?token=<an10>", `{"access_token": "new-access-token"}`, "adds PWD=dir",
	"c.PrivateKey = testRSA2048PrivateKey\n", `RefreshToken: "expired"`, "reset({ password: first1 })", "password = password2", "password: [u8; 32]",
	"Token: `urn:uuid:<hex8>-<hex4>-<hex4>-<hex4>-<hex12>`", "Credential=AKID/20110909/us-east-1/s3/aws4_request", "clientSecret: AZURE_B2C_CLIENT_SECRET\n", "my $pwd = $ftp->pwd;",
	"password = this.#auth.loginPassword,", "def f(private_key: ed25519.Ed25519PrivateKey, a)", `pass: "1937-01-01T12:00:27Z"`, "3A84 3A85 6540 6541 6542 6543",
	`"Client Secret": "Geheimnis"`, "'password' => 'required|confirmed'", "'password' => Hasher::class,", "UserChangedPassword = 1001,", `pgpass: "npm:1.0.5"`,
	`"password": "Salasana"`, `"password": "Invalid"`, `"confirmPassword": "Confirm"`, `"dbPassword": "Datenbankpasswort"`, "password: Kennwort\n", "  password: String!\n", "  secret: bytes32\n", "  password: Uint8Array\n", "DB_PASSWORD: SecretStr\n",
	`"generate-password": "latest"`, `"secure-password": "file:../a"`, `cookie-secret = ">=1,<2"`, "SECRET_KEY=YOURSECRETKEYGOESHERE", "docker://node:bookworm@sha256:<hex64>", "ssh://git@host:22/a@b",
	`SIGN_IN_SUBMIT_PASSWORD = "100004"`, "(`--user`, `--password`, `--server`)",
	"${DB_PASSWORD:-}", "${DB_PASSWORD:?must be set}", "${DB_PASSWORD:0:12}", "${DB_PASSWORD:-$OTHER}", "${DB_PASSWORD:-${OTHER}}", "password: >\n  The password to use\n",
	"https://<hex32>@o1.ingest.sentry.io/2", "https://averylongorganisationname@dev.azure.com/a", "Cookie: session=abc123; _ga=GA1.2.<d9>.<d10>", "session_id=<hex32>", "a password= scmVersion= tag=",
	`need("DB_PASSWORD", "DB_USER")`, `["DB_PASSWORD", "hostname1"]`,
	`"Password": "Wachtwoord"`, `"apiKey": "API-nyckel"`, `"authToken": "認証/トークン"`, "var authorization = TestOAuth2Authorizations.create();",
	"  var password: String? = null", `password = "$name:$word"`, `'password' => "user{$i}x1"`, `'password' => '6文字以上です。'`, "authenticity_token=<an40>", "this@Outer.field",
	"https://user:password@host/", "postgres://app:${PASSWORD}@db/app", "https://%s:%s@host", "http://host:8080/a@b",
	`"integrity": "sha512-<b86>=="`, "h1:<b43>=", "commit <hex40>", "sha256:<hex64>", "data:image/png;base64,iVBORw0KGgo<b4000>/AKIA<cap16>/<b4000>",
	"-----BEGIN " + "PRIVATE KEY-----", `strings.HasPrefix(s, "-----BEGIN RSA ` + `PRIVATE KEY-----") && strings.HasSuffix(s, "-----END RSA PRIVATE KEY-----")`,
	"-----BEGIN CERTIFICATE-----\nMIID<b60>\n<b64>\n-----END CERTIFICATE-----",
	"[REDACTED:password:<hex20>]", "DB_PASSWORD=[REDACTED:password:<hex20>]", "[REDACTED:api_key:<d20>]", "Bearer [REDACTED:bearer_token:<hex20>]",
}

func TestLookAlikesAreKept(t *testing.T) {
	t.Parallel()
	for _, template := range lookAlikes {
		if text := draw(template, 0); plain.Text(text) != text {
			t.Errorf("%s became %s", text, plain.Text(text))
		}
	}
}

func TestPrivateKeys(t *testing.T) {
	t.Parallel()
	const gone = "[REDACTED:private_key]"
	key := armored("PRIVATE KEY", ellipticDER())
	lines := strings.Split(key, "\n")
	_, small, _ := ed25519.GenerateKey(nil)
	for name, c := range map[string]struct{ text, want string }{
		"whole":          {"a\n" + key + "\nb", "a\n" + gone + "\nb"},
		"two":            {key + "\n" + key, gone + "\n" + gone},
		"Ed25519":        {armored("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(small))), gone},
		"CRLF":           {strings.ReplaceAll(key, "\n", "\r\n"), gone},
		"on one line":    {strings.ReplaceAll(key, "\n", " "), gone},
		"in JSON":        {`{"private_key": ` + quoted(key) + `}`, `{"private_key": "` + gone + `"}`},
		"line numbers":   {strings.ReplaceAll(key, "\n", "\n    12\t"), gone},
		"concatenated":   {`k = "` + strings.ReplaceAll(key, "\n", "\\n\" +\n\t\"") + `"`, `k = "` + gone + `"`},
		"no end":         {strings.Join(lines[:len(lines)-1], "\n") + "\n\nnext file", gone + "\n\nnext file"},
		"cut in a line":  {key[:len(lines[0])+75], gone},
		"no start":       {"tail:\n" + strings.Join(lines[2:], "\n"), "tail:\n" + gone},
		"starts in line": {key[len(lines[0])+60:], gone},
		"no markers":     {strings.Join(lines[1:len(lines)-1], "\n"), gone},
		"DER":            {base64.StdEncoding.EncodeToString(must(x509.MarshalECPrivateKey(ellipticKey()))), gone},
		"encrypted":      {draw("-----BEGIN RSA "+"PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,<cap32>\n\n<b64>\n<b8>\n-----END RSA PRIVATE KEY-----", 0), gone},
		"OpenSSH":        {armored("OPENSSH PRIVATE KEY", []byte(draw("openssh-key-v1\x00\x00\x00\x00\x04none\x00\x00\x00\x04none\x00\x00\x00\x00\x00\x00\x00\x01<b300>", 0))), gone},
		"PuTTY":          {draw("Private-Lines: 2\r\n<b64>\r\n<b18>==\r\nPrivate-MAC: 0", 0), "Private-Lines: 2\r\n" + gone + "\r\nPrivate-MAC: 0"},
		"PGP":            {draw("-----BEGIN PGP "+"PRIVATE KEY BLOCK-----\nVersion: 2\n\n<b64>\n<b20>\n=<b4>\n-----END PGP PRIVATE KEY BLOCK-----", 0), gone},
	} {
		if got := plain.Text(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestBinaryDataHoldsNothing(t *testing.T) {
	t.Parallel()
	image := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(image)
	for _, text := range []string{base64.StdEncoding.EncodeToString(image), base64.RawURLEncoding.EncodeToString(image), armored("IMAGE", image)} {
		if plain.Text(text) != text {
			t.Errorf("found a secret in random data that starts with %.20s", text)
		}
	}
}

func TestUsersPatternsAndExemptions(t *testing.T) {
	t.Parallel()
	r := New(schema.Redact{
		Patterns: []schema.SecretPattern{{Type: "employee", Pattern: `EMP-\d+`}, {Type: "api_key", Pattern: `pin (?P<secret>\w+)`}, {Type: "shout", Pattern: `[A-Z]{8}|x*`}},
		Allow:    []string{"EMP-0", "help@example.org", githubKey},
	})
	text := "EMP-12 EMP-0 pin 12ab [REDACTED:email] token=" + githubKey
	if got, want := New(schema.Redact{Allow: []string{githubKey}}).Text(text), text; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := r.Text("EMP-12 EMP-0 pin 12ab [REDACTED:email]"), "[REDACTED:employee] EMP-0 pin [REDACTED:api_key] [REDACTED:email]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	v := parse(t, `["EMP-12", "pin 12ab"]`)
	for names, want := range map[string]string{"credentials": "api_key", "employee": "employee"} {
		if counts := r.Find(v, r.Types([]string{names})).Counts(); len(counts) != 1 || counts[want] != 1 {
			t.Errorf("%s: found %v", names, counts)
		}
	}
}

func TestArgs(t *testing.T) {
	t.Parallel()
	got := plain.Args([]string{"srv", "--token", "abcdefgh", "--password=two words", "--api-key", "--verbose", "--max-tokens", "100000", "--token-file", "token.txt",
		"-H", "Authorization: Bearer abc123def", "-e", "DB_PASSWORD=swordfish", "postgres://a:hunter2@db", githubKey})
	want := []string{"srv", "--token", "[REDACTED:bearer_token]", "--password=[REDACTED:password]", "--api-key", "--verbose", "--max-tokens", "100000", "--token-file", "token.txt",
		"-H", "Authorization: Bearer [REDACTED:bearer_token]", "-e", "DB_PASSWORD=[REDACTED:password]", "postgres://a:[REDACTED:password]@db", "[REDACTED:api_key]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
