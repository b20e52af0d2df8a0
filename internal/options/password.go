package options

import "regexp"

// passwordPattern finds a password in a URL, up to its last @ since people forget to escape one,
// and in the key=value forms of PostgreSQL and SQL Server. It is the second or the fourth group.
var passwordPattern = regexp.MustCompile(`(?i)(://[^\s:/]*:)(.*)@|((?:password|pwd)\s*=\s*)('[^']*'|\{.*\}|[^\s;&#]+)`)

// Passwords returns whatever looks like a password in text.
func Passwords(text string) (passwords []string) {
	for _, found := range passwordPattern.FindAllStringSubmatch(text, -1) {
		if password := found[2] + found[4]; password != "" {
			passwords = append(passwords, password)
		}
	}
	return passwords
}

// Mask hides the [Passwords] in a text that a user wrote, so that an error can repeat it.
func Mask(text string) string {
	return passwordPattern.ReplaceAllStringFunc(text, func(match string) string {
		found := passwordPattern.FindStringSubmatch(match)
		if found[1] != "" {
			return found[1] + "***@"
		}
		return found[3] + "***"
	})
}
