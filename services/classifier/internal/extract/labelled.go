package extract

import (
	"strings"

	"github.com/cairn/cairn/internal/domain/label"
	"github.com/cairn/cairn/services/classifier/internal/prose"
	"github.com/cairn/cairn/services/classifier/internal/score"
)

const labelledConfidence = 0.6

// labelledLessons returns the lessons that an agent labels as such: "Gotcha: …", or a list under "Lessons learned".
func labelledLessons(r *reading) []Lesson {
	var lessons []Lesson
	sentences := r.sentences
	for i := 0; i < len(sentences) && len(lessons) < MaxLessons; i++ {
		s := sentences[i]
		if s.FromPerson || !usable(s) || len(s.Words) < fewestWords || phrasesIn(s).Has(fleeting) || !isLabelled(sentences, i) {
			continue
		}
		p := around(sentences, i)
		for i+1 < len(sentences) && continuesLesson(sentences[i+1], s) && p.include(i+1) {
			i++
		}
		lesson := r.lesson(p, labelledConfidence)
		lesson.Type = label.Type(lesson.Content, s.Heading, lesson.Type)
		lessons = append(lessons, lesson)
	}
	return lessons
}

func isLabelled(sentences score.Turn, i int) bool {
	const longestHeading = 40
	s := sentences[i]
	if phrasesIn(s).Has(declaration) {
		// "In this repo there is one more wrinkle:" only announces a list.
		return !s.Introduces() || strings.Count(s.Text, ":") > 1
	}
	underLabel := s.Opens && len(s.Heading) <= longestHeading && phrasesOf(s.Heading+":").Has(declaration)
	return underLabel && (s.Kind != prose.Paragraph || sentences[i-1].Kind == prose.Heading)
}

func continuesLesson(next, first score.Sentence) bool {
	return next.Line == first.Line && usable(next) && !phrasesIn(next).Has(declaration)
}
