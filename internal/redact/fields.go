// Package redact decides which values may be shown. It goes by the field that holds a value, the login of a URL being one,
// and never by what the value looks like. Messages, source lines, diffs, logs and Events all go through it.
package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/suggest"
)

// Mark stands in the output for what is left out.
const Mark = "(hidden)"

// login matches the user and the password of a URL. For HTTP, a token often stands as the user alone.
var login = regexp.MustCompile(`(?:https?://([^/@\s]+)|://([^/@\s]*:[^/@\s]+))@`)

// level says how much may be shown of a field and of what lies below it.
type level int8

const (
	open     level = iota // all, down to a field that says otherwise
	public                // all: labels and their selectors
	harmless              // a field below a guarded one that only names or describes
	guarded               // keys, and the values of harmless fields, so that a misspelt or misplaced one stays hidden
	closed                // not even keys, since a command with ": " in it is read as one
)

func (l level) hidden() bool { return l >= guarded }

// hidesKey reports whether a key is no field's name, but the start of a command.
func (l level) hidesKey(key string) bool { return l.hidden() && strings.Contains(key, " ") }

// The names of fields, in lower case and with only their letters and digits.
var (
	// freeText is where scripts, files, Helm values and whole manifests go.
	freeText = strings.Fields(`data stringdata binarydata content additionalconfig bootcommands prekubeadmcommands postkubeadmcommands
		prerke2commands postrke2commands prek3scommands postk3scommands values valuestemplate valuesinline valuesobject valuescontent
		protectedsettings configurationsettings configurationprotectedsettings httpproxy httpsproxy proxyurl
		asomanagedclusterpatches asomanagedclustersagentpoolpatches patch literals substitute kubectlkubernetesiolastappliedconfiguration`)
	// holders have a credential somewhere below them.
	holders = strings.Fields(`files users user discovery vmextensions env extraenvs valuefrom`)
	// credential also fits the free-form names of variables and of ASO's fields.
	credential = regexp.MustCompile(`(password|passwd|passphrase|secret|token|credential|connectionstring|` +
		`(certificate|private|api|access|account|client|shared|license)key)s?(data|value)?(b64|base64)?$`)
	// misspelt holds the names that are long enough for a slip to be told from another word.
	misspelt = strings.Fields(`clientsecret serverappsecret password bootstraptoken bootstraptokens tlsbootstraptoken certificatekey
		stringdata additionalconfig prekubeadmcommands postkubeadmcommands bootcommands valuestemplate protectedsettings`)
	descriptive = strings.Fields(`name namespace key kind type variable path owner permissions encoding append ttl ttlseconds expires usages
		groups shell sudo lockpassword sshauthorizedkeys apiserverendpoint cacerthashes unsafeskipcaverification timeout kubeconfigpath
		publisher version`)
	labels = strings.Fields(`labels matchlabels matchexpressions`)
)

// enter returns the level of a field. sibling gives the text of another field of the same mapping, or "".
func (l level) enter(key string, sibling func(key string) string) level {
	if l == closed || l == public {
		return l
	}
	if key != "value" && key != "valueFrom" && key != "schema" {
		return l.named(key)
	}
	// An entry such as {name, value} or a JSON patch stands for the field that it names.
	if pointer := sibling("path"); sibling("op") != "" {
		for segment := range strings.SplitSeq(pointer, "/") {
			l = l.named(segment)
		}
	} else if l == open {
		l = l.named(sibling("name"))
	}
	return l.named(key)
}

func (l level) named(key string) level {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
			return r
		}
		return -1
	}, strings.ToLower(key))
	switch {
	case l == closed || l == public:
		return l
	case slices.Contains(freeText, name):
		return closed
	case l != open && slices.Contains(descriptive, name):
		return harmless
	case l != open || slices.Contains(holders, name) || credential.MatchString(name):
		return guarded
	case slices.Contains(labels, name):
		return public
	}
	if meant := suggest.Nearest(name, misspelt); meant != "" {
		return l.named(meant)
	}
	return open
}
