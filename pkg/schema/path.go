package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// MaxFolderFiles is how many files a folder holds before new ones go into hashed subfolders.
const MaxFolderFiles = 1000

const maxSlugLength = 60

// MemoryPath proposes a file for m: <baseDir>/<type, plural>/<category>/<slug>.md, or the same in a hashed subfolder
// if its folder is full. Attempts after the first, which is 0, add a suffix made from m.ID, for when a path is taken.
// Whatever the title and category, the path stays inside baseDir and is a valid name on Linux, macOS and Windows.
func MemoryPath(baseDir string, m Memory, folderFull bool, attempt int) string {
	name := fileSlug(m.Title, "memory")
	if attempt > 0 {
		name += "-" + shortHash(m.ID+strings.Repeat("+", attempt-1))
	}
	folder := path.Join(baseDir, typeFolder(m.Type), fileSlug(m.Category, "category"))
	if folderFull {
		folder = path.Join(folder, shortHash(name)[:2])
	}
	return path.Join(folder, name+".md")
}

func typeFolder(t Type) string {
	switch t {
	case TypeDependency:
		return "dependencies"
	case TypeSuccess:
		return "successes"
	}
	return fileSlug(string(t), "type") + "s"
}

// placeOf reads a type and category from the folders of a file, for one that does not state them.
func placeOf(file string) (Type, string) {
	folders := strings.Split(strings.ToLower(path.Dir(file)), "/")
	for i := len(folders) - 1; i >= 0; i-- {
		if t, ok := typeNamed(folders[i]); ok && folders[i] != string(t) {
			if i+1 < len(folders) && isCategory(folders[i+1]) {
				return t, folders[i+1]
			}
			return t, "general"
		}
	}
	return TypePattern, "general"
}

// typeNamed accepts a type's name in the singular or the plural.
func typeNamed(name string) (Type, bool) {
	for _, t := range Types() {
		if name == string(t) || name == typeFolder(t) {
			return t, true
		}
	}
	return Type(name), false
}

// fileSlug keeps to lower-case ASCII, which every file system stores and compares alike. Text with little of it is
// named by its hash.
func fileSlug(text, fallback string) string {
	var plain strings.Builder
	lost := 0
	for _, r := range norm.NFKD.String(text) {
		switch r = unicode.ToLower(r); {
		case r >= 'a' && r <= 'z', r >= '0' && r <= '9', r == '_':
			plain.WriteRune(r)
		case unicode.Is(unicode.Mn, r), r == '\'', r == '’':
		case latinSpelling(r) != "":
			plain.WriteString(latinSpelling(r))
		default:
			if unicode.IsLetter(r) {
				lost++
			}
			plain.WriteByte(' ')
		}
	}
	slug := strings.Join(strings.Fields(plain.String()), "-")
	if len(slug) > maxSlugLength {
		slug = slug[:maxSlugLength+1]
		if end := strings.LastIndexByte(slug, '-'); end > maxSlugLength/2 {
			slug = slug[:end]
		} else {
			slug = strings.TrimSuffix(slug[:maxSlugLength], "-")
		}
	}
	switch {
	case slug == "":
		return fallback + "-" + shortHash(text)
	case lost > len(slug):
		return slug + "-" + shortHash(text)
	case isReservedName(slug):
		return slug + "-" + fallback
	}
	return slug
}

// latinSpelling covers the common letters that are not a plain one with an accent.
func latinSpelling(r rune) string {
	switch r {
	case 'ß':
		return "ss"
	case 'æ':
		return "ae"
	case 'œ':
		return "oe"
	case 'ø':
		return "o"
	case 'ł':
		return "l"
	case 'đ', 'ð':
		return "d"
	case 'ı':
		return "i"
	}
	return ""
}

// isReservedName covers Windows' device names, and files that mean something else to people and to coding agents.
func isReservedName(slug string) bool {
	switch slug {
	case "con", "prn", "aux", "nul", "readme", "agents", "claude", "gemini":
		return true
	}
	return len(slug) == 4 && (slug[:3] == "com" || slug[:3] == "lpt") && slug[3] <= '9'
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:3])
}
