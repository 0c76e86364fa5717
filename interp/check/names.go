package check

import (
	"go/types"
	"regexp"
	"sync"
)

// This file spells types as the user would.

// TypeString writes a type as the user would.
func TypeString(t types.Type) string { return types.TypeString(t, Qualifier) }

// Qualifier leaves the user's names and the API's unqualified.
func Qualifier(pkg *types.Package) string {
	if IsUsers(pkg) || pkg.Path() == APIPath {
		return ""
	}
	return pkg.Name()
}

var qualifiers = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\w"./])(?:main|"main"|gospark)\.(\pL|_)|"(?:[a-z0-9]+/)*([a-z0-9]+)"(\.\p{Lu})`)
})

// inUsersNames drops from a message of go/types the qualifiers that the user never typed.
func inUsersNames(message string) string { return qualifiers().ReplaceAllString(message, "$1$2$3$4") }
