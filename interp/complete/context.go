package complete

import (
	"go/scanner"
	"go/token"
	"slices"
	"strings"
)

// context is what the tokens before the cursor say about it.
type context struct {
	last, beforeLast lexeme
	open             []bracket // outermost first
}

type lexeme struct {
	token      token.Token
	start, end int
	text       string
}

// bracket is an opening bracket that is not closed yet.
type bracket struct {
	closer    byte
	after     lexeme // in a call, the function's name
	arguments []int  // where each argument so far starts
}

func scan(source string) context {
	file := token.NewFileSet().AddFile("", -1, len(source))
	var s scanner.Scanner
	s.Init(file, []byte(source), nil, scanner.ScanComments)
	var c context
	for {
		pos, tok, text := s.Scan()
		start := file.Offset(pos)
		if tok == token.EOF || tok == token.SEMICOLON && start == len(source) { // the scanner adds one at the end
			return c
		}
		c.beforeLast, c.last = c.last, lexeme{tok, start, start + len(text), text}
		top := len(c.open) - 1
		switch tok {
		case token.LPAREN:
			c.open = append(c.open, bracket{')', c.beforeLast, []int{start + 1}})
		case token.LBRACK:
			c.open = append(c.open, bracket{closer: ']'})
		case token.LBRACE:
			c.open = append(c.open, bracket{closer: '}'})
		case token.RPAREN, token.RBRACK, token.RBRACE:
			c.open = c.open[:max(top, 0)]
		case token.COMMA:
			if top >= 0 {
				c.open[top].arguments = append(c.open[top].arguments, start+1)
			}
		}
	}
}

// closing returns the text that closes the innermost bracket; for a function literal's body, its call too.
func (c context) closing() string {
	var text string
	for _, b := range slices.Backward(c.open) {
		if text += string(b.closer); b.closer != '}' || len(text) > 1 {
			break
		}
	}
	return text
}

// isOpenString reports whether the lexeme is a string literal without its closing quote.
func (l lexeme) isOpenString() bool {
	if l.token != token.STRING {
		return false
	}
	body, closed := strings.CutSuffix(l.text[1:], l.text[:1])
	escapes := len(body) - len(strings.TrimRight(body, `\`))
	return !closed || l.text[0] == '"' && escapes%2 == 1
}

// endsOperand reports whether an expression may end with the lexeme.
func (l lexeme) endsOperand() bool {
	return l.token.IsLiteral() || l.token == token.RPAREN || l.token == token.RBRACK || l.token == token.RBRACE
}
