package cloudevent

import "strings"

// InboxPrefix returns the prefix of the reply subjects that a token's connection may read.
func InboxPrefix(tokenID string) string { return "_INBOX." + tokenID }

// TokenID returns the public part of a token of the form cairn_<id>_<secret>, or "".
func TokenID(token string) string {
	parts := strings.Split(token, "_")
	if len(parts) != 3 || parts[0] != "cairn" || len(parts[1]) != 12 || strings.Trim(parts[1], "0123456789abcdef") != "" {
		return ""
	}
	return parts[1]
}

// SubscriberConsumer names the JetStream consumer behind a subscription. No slug holds "=", so names cannot collide.
func SubscriberConsumer(project, name string) string { return project + "=" + name }
