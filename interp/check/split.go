package check

import (
	"go/scanner"
	"go/token"
	"strings"
)

// lexeme is a token and where it starts.
type lexeme struct {
	tok    token.Token
	text   string
	offset int
	depth  int // of the brackets round it; a bracket is outside itself
}

func (l lexeme) endsStatement() bool { return l.tok == token.SEMICOLON && l.depth == 0 }

// lexer scans Go and tracks brackets.
type lexer struct {
	scanner scanner.Scanner
	file    *token.File
	closers []token.Token
	open    bool // the text ends inside a raw string or a comment
	broken  bool // no further text can mend it
}

func newLexer(text []byte) *lexer {
	l := &lexer{file: token.NewFileSet().AddFile("", -1, len(text))}
	l.scanner.Init(l.file, text, func(_ token.Position, message string) {
		if message == "raw string literal not terminated" || message == "comment not terminated" {
			l.open = true
		} else {
			l.broken = true
		}
	}, 0)
	return l
}

func (l *lexer) next() lexeme {
	pos, tok, text := l.scanner.Scan()
	depth := len(l.closers)
	switch tok {
	case token.LPAREN:
		l.closers = append(l.closers, token.RPAREN)
	case token.LBRACK:
		l.closers = append(l.closers, token.RBRACK)
	case token.LBRACE:
		l.closers = append(l.closers, token.RBRACE)
	case token.RPAREN, token.RBRACK, token.RBRACE:
		if depth == 0 || l.closers[depth-1] != tok {
			l.broken = true
		}
		depth = max(depth-1, 0)
		l.closers = l.closers[:depth]
	}
	return lexeme{tok, text, l.file.Offset(pos), depth}
}

// Complete reports whether text is a whole entry, right or wrong, rather than the start of one.
func Complete(text string) bool {
	l := newLexer([]byte(text))
	last := token.SEMICOLON
	for x := l.next(); x.tok != token.EOF; x = l.next() {
		last = x.tok
	}
	return l.broken || !l.open && len(l.closers) == 0 && last == token.SEMICOLON
}

// Split cuts a script into entries as the prompt would, leaving out blank lines, comments and a
// "#!" line. A line that starts with a colon is an entry of its own. A file that starts with a
// package clause is one entry, and so are adjacent declarations of which one refers to a later one.
func Split(file, script string) []Source {
	script = strings.TrimPrefix(script, "\ufeff")
	text := []byte(script)
	at := 0
	if strings.HasPrefix(script, "#!") {
		at = lineEnd(script, 0)
	}
	var pieces []piece
	for at < len(script) {
		p, ok := nextPiece(script, text, at)
		if !ok {
			break
		}
		pieces = append(pieces, p)
		at = p.end
	}
	var entries []Source
	line, counted := 1, 0
	for _, s := range joinForwardReferences(pieces) {
		line += strings.Count(script[counted:s.start], "\n")
		counted = s.start
		entries = append(entries, Source{Text: strings.TrimRight(script[s.start:s.end], " \t\r\n"), File: file, Line: line})
	}
	return entries
}

func lineEnd(text string, at int) int {
	if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
		return at + n
	}
	return len(text)
}

// piece is one complete entry of a script.
type piece struct {
	span
	lexemes []lexeme
}

func nextPiece(script string, text []byte, at int) (p piece, ok bool) {
	l := newLexer(text[at:])
	first := l.next()
	if first.tok == token.EOF {
		return piece{span: span{start: at, end: len(script)}}, l.open
	}
	p.start = at + first.offset
	if first.tok == token.COLON {
		p.end = lineEnd(script, p.start)
		return p, true
	}
	if indent := len(strings.TrimRight(script[:p.start], " \t")); indent == 0 || script[indent-1] == '\n' {
		p.start = indent // so that columns are the script's
	}
	p.end = len(script)
	if first.tok == token.PACKAGE {
		return p, true
	}
	for x := first; x.tok != token.EOF; x = l.next() {
		p.lexemes = append(p.lexemes, x)
		if !x.endsStatement() && !l.broken {
			continue
		}
		end := lineEnd(script, at+x.offset)
		if x.text == "\n" || Complete(script[p.start:end]) {
			p.end = end
			if x.text == "\n" && !Complete(script[p.start:end]) {
				p.end = at + x.offset // a comment that goes on over more lines ends this one
			}
			break
		}
	}
	return p, true
}

// joinForwardReferences lets a script declare helpers in any order, as a Go file may.
func joinForwardReferences(pieces []piece) []span {
	var spans []span
	declared := map[string]bool{}
	mentionedBy := map[string]int{} // the first span, of the present run of declarations, to mention a name
	for _, p := range pieces {
		name := declaredName(p.lexemes)
		if name == "" || declared[name] && !isMethod(p.lexemes) {
			clear(mentionedBy)
		}
		if first, ok := mentionedBy[name]; ok && !declared[name] {
			spans = spans[:first+1]
			spans[first].end = p.end
			for other, i := range mentionedBy {
				mentionedBy[other] = min(i, first)
			}
		} else {
			spans = append(spans, p.span)
		}
		if name == "" {
			continue
		}
		declared[name] = true
		inInterface := p.lexemes[0].tok == token.TYPE && len(p.lexemes) > 2 && p.lexemes[2].tok == token.INTERFACE
		for _, x := range p.lexemes {
			if _, ok := mentionedBy[x.text]; x.tok == token.IDENT && !ok && !inInterface {
				mentionedBy[x.text] = len(spans) - 1
			}
		}
	}
	return spans
}

// declaredName returns the name of the function, method, type or constant that a statement declares.
func declaredName(statement []lexeme) string {
	if len(statement) < 2 {
		return ""
	}
	if isMethod(statement) {
		return statement[afterReceiver(statement)].text
	}
	if first := statement[0].tok; (first == token.FUNC || first == token.TYPE || first == token.CONST) && statement[1].tok == token.IDENT {
		return statement[1].text
	}
	return ""
}

func afterReceiver(statement []lexeme) int {
	i := 2
	for i < len(statement) && statement[i].depth > 0 {
		i++
	}
	return i + 1
}

// isMethod tells `func (r T) Name(` from a function literal.
func isMethod(statement []lexeme) bool {
	if len(statement) < 2 || statement[0].tok != token.FUNC || statement[1].tok != token.LPAREN {
		return false
	}
	i := afterReceiver(statement)
	return i+1 < len(statement) && statement[i].tok == token.IDENT && statement[i+1].tok == token.LPAREN
}

type spanKind uint8

const (
	statements spanKind = iota
	imports
	declarations
	program // a whole file, with its package clause
)

// span is a part of a text.
type span struct {
	kind       spanKind
	start, end int
}

// cutUnits cuts an entry into runs of imports, of other declarations, and of statements.
func cutUnits(text string) []span {
	var spans []span
	var statement []lexeme
	l := newLexer([]byte(text))
	for {
		x := l.next()
		if x.tok != token.EOF && !x.endsStatement() {
			statement = append(statement, x)
			continue
		}
		if len(statement) > 0 {
			kind, last := kindOf(statement), len(spans)-1
			if kind == program && last < 0 {
				return []span{{program, 0, len(text)}}
			}
			if last < 0 {
				spans = append(spans, span{kind, 0, len(text)})
			} else if spans[last].kind != kind {
				spans[last].end = statement[0].offset
				spans = append(spans, span{kind, statement[0].offset, len(text)})
			}
			statement = statement[:0]
		}
		if x.tok == token.EOF {
			if spans == nil && (l.open || l.broken) {
				return []span{{statements, 0, len(text)}}
			}
			return spans
		}
	}
}

func kindOf(statement []lexeme) spanKind {
	switch first := statement[0].tok; {
	case first == token.PACKAGE:
		return program
	case first == token.IMPORT:
		return imports
	case first == token.TYPE || first == token.CONST || declaredName(statement) != "":
		return declarations
	}
	return statements
}
