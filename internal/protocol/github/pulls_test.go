package github

import "testing"

func TestOnlyARemoteOfTheAPIHasPullRequests(t *testing.T) {
	const public, enterprise = "https://api.github.com", "https://git.example.com/api/v3"
	for _, test := range []struct{ api, token, remote, want string }{
		{public, "t", "https://github.com/acme/notes.git", "acme/notes"},
		{public, "t", "https://github.com/acme/team.notes/", "acme/team.notes"},
		{public, "t", "git@github.com:acme/notes.git", "acme/notes"},
		{public, "t", "ssh://git@ssh.github.com:443/acme/notes.git", "acme/notes"},
		{public, "t", "git@github.com-work:acme/notes", "acme/notes"},
		{public, "", "git@github.com:acme/notes.git", ""},
		{public, "t", "git@git.example.com:acme/notes.git", ""},
		{public, "t", "/srv/github.com/acme/notes.git", ""},
		{enterprise, "t", "git@git.example.com:acme/notes.git", "acme/notes"},
		{"", "t", "git@github.com:acme/notes.git", ""},
	} {
		got := ""
		if pulls, ok := (Client{BaseURL: test.api, Token: test.token}).PullsOf(test.remote); ok {
			got = pulls.owner + "/" + pulls.name
		}
		if got != test.want {
			t.Errorf("%s at %s is %q, want %q", test.remote, test.api, got, test.want)
		}
	}
}
