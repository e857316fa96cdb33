//! Decides which struct or field each annotation belongs to.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use super::preprocess::Output;
use crate::annotation::{self, Annotation, Remark, Tag};
use crate::error::{Checked, Fault, Span, line_start};

/// The annotations and remarks that no declaration has claimed yet, by their place among the tokens.
///
/// Before token `n`, place `2n` trails the previous token, and `2n + 1` leads to token `n`.
#[derive(Default)]
pub struct Attachments<'a> {
    annotations: BTreeMap<usize, Vec<Annotation<'a>>>,
    remarks: BTreeMap<usize, Vec<Remark<'a>>>,
}

impl<'a> Attachments<'a> {
    pub fn new(source: &'a str, comments: &[Span], code: &Output) -> Checked<Self> {
        let mut places = BTreeMap::<_, Vec<_>>::new();
        let mut remark_places = BTreeMap::<_, Vec<_>>::new();
        let newlines: Vec<_> = source.match_indices('\n').map(|(at, _)| at).collect();
        let line = |at| newlines.partition_point(|&newline| newline < at);
        let mut last_trailing = None;
        for &comment in comments.iter().filter(|comment| !is_hidden(comment, code)) {
            let next = code.tokens.partition_point(|token| token.span.start < comment.start);
            let previous = code.tokens[..next]
                .last()
                .filter(|token| line(token.span.end) == line(comment.start));
            let above =
                last_trailing.filter(|&above: &Span| line(above.end) + 1 == line(comment.start));
            last_trailing = previous.map(|_| comment);
            let (annotations, remarks) = annotation::scan(source, comment)?;
            let strict = annotations.iter().map(|it| (it.tag, it.span));
            let stated: Vec<_> =
                strict.chain(remarks.iter().filter_map(stated_protection)).collect();
            if let (Some(&first), None) = (stated.first(), previous) {
                check_leading(source, comment, above, first)?;
            }
            let opens_body = previous.is_some_and(|token| token.text == "{");
            let is_for_struct = annotations.iter().any(|annotation| annotation.tag.is_for_struct());
            // Next to `@entity` or `@event`, `@server` belongs to the struct and not to a field.
            let is_fields = |tag: Tag| tag.suits_field() && !(is_for_struct && tag == Tag::Server);
            let is_below_field = code.tokens[..next].last().is_some_and(|token| {
                !is_for_struct
                    && token.text == ";"
                    && line(token.span.end) + 1 == line(comment.start)
            });
            if let Some((tag, span)) =
                stated.iter().find(|it| it.0.is_protection() && is_fields(it.0))
                && (opens_body && ends_its_line(source, comment)
                    || is_below_field && points_back(source, comment))
            {
                return span.fail(
                    format!("{tag} could belong to what is above it or what is below"),
                    "put it on its field's line, or for a whole struct beside `@entity` or `@event`",
                );
            }
            for remark in remarks {
                let leads = previous.is_none()
                    || opens_body && !is_for_struct && remark.tag.is_some_and(Tag::suits_field);
                remark_places.entry(2 * next + usize::from(leads)).or_default().push(remark);
            }
            for annotation in annotations {
                let leads = previous.is_none() || opens_body && is_fields(annotation.tag);
                places.entry(2 * next + usize::from(leads)).or_default().push(annotation);
            }
        }
        Ok(Self { annotations: places, remarks: remark_places })
    }

    /// Claims the annotations of the field declaration made of these tokens.
    pub fn for_field(&mut self, tokens: Range<usize>) -> Checked<Vec<Annotation<'a>>> {
        self.claim(tokens, false).map_err(Fault::firm)
    }

    /// Claims the annotations that a struct's fields have left.
    pub fn for_struct(&mut self, tokens: Range<usize>) -> Checked<Vec<Annotation<'a>>> {
        // On a field, `@server` says who writes it. On an entity or event, who may make one.
        let travels = |found: &Vec<Annotation>| {
            found.iter().any(|it| matches!(it.tag, Tag::Entity | Tag::Event))
        };
        let all = places(&tokens);
        let is_marked = self.annotations.range(all.clone()).any(|(_, found)| travels(found));
        for (&place, found) in self.annotations.range_mut(all.clone()) {
            let is_outside = place == *all.start() || place == *all.end();
            if !(travels(found) || is_marked && is_outside) {
                continue;
            }
            let servers = found.extract_if(.., |annotation| annotation.tag == Tag::Server);
            let remark = |Annotation { tag, span, words }| Remark {
                tag: Some(tag),
                name: tag.name(),
                span,
                words,
                is_aside: false,
                follows_prose: false,
            };
            self.remarks.entry(place).or_default().extend(servers.map(remark));
        }
        self.claim(tokens, true).map_err(Fault::firm)
    }

    /// Claims the remarks among these tokens that are still unclaimed.
    pub fn remarks(&mut self, tokens: Range<usize>) -> Vec<Remark<'a>> {
        self.remarks.extract_if(places(&tokens), |_, _| true).flat_map(|(_, found)| found).collect()
    }

    /// Drops the annotations among these tokens, unless one is a struct's. Says whether it did.
    pub fn discard(&mut self, tokens: Range<usize>) -> bool {
        let mut found = self.annotations.range(places(&tokens)).flat_map(|(_, found)| found);
        if found.any(|annotation| annotation.tag.is_for_struct()) {
            return false;
        }
        self.annotations.extract_if(places(&tokens), |_, _| true).for_each(drop);
        self.remarks(tokens);
        true
    }

    /// Fails if any annotation or protection was never claimed.
    pub fn finish(&self) -> Checked<()> {
        let strict = self.annotations.values().flatten().map(|it| (it.tag, it.span));
        let protections = self.remarks.values().flatten().filter_map(stated_protection);
        strict.chain(protections).next().map_or(Ok(()), misplaced)
    }

    fn claim(&mut self, tokens: Range<usize>, is_struct: bool) -> Checked<Vec<Annotation<'a>>> {
        let mut claimed: Vec<Annotation> = Vec::new();
        let places = places(&tokens);
        for annotation in
            self.annotations.extract_if(places, |_, _| true).flat_map(|(_, found)| found)
        {
            if annotation.tag.is_for_struct() != is_struct {
                return misplaced((annotation.tag, annotation.span));
            }
            if claimed.iter().any(|earlier| earlier.tag == annotation.tag) {
                return annotation
                    .span
                    .fail(format!("{} is given twice", annotation.tag), "keep one");
            }
            claimed.push(annotation);
        }
        Ok(claimed)
    }
}

/// From before the first of some tokens to after the last.
fn places(tokens: &Range<usize>) -> RangeInclusive<usize> {
    2 * tokens.start + 1..=2 * tokens.end
}

fn is_hidden(comment: &Span, code: &Output) -> bool {
    let before = code.hidden.partition_point(|hidden| hidden.start < comment.start);
    code.hidden[..before].last().is_some_and(|hidden| comment.start < hidden.end)
}

/// Refuses a comment that would lead to the next declaration though it seems meant for another line.
fn check_leading(
    source: &str,
    comment: Span,
    trailing_above: Option<Span>,
    first @ (tag, span): (Tag, Span),
) -> Checked<()> {
    let before = |span: Span| &source[line_start(source, span.start)..span.start];
    if before(comment).trim_start().starts_with('#') {
        return misplaced(first);
    }
    if trailing_above
        .is_some_and(|above| before(above).chars().count() == before(comment).chars().count())
    {
        let message = format!("{tag} could belong to the line above or the line below");
        return span.fail(message, "put it on its field's line, or indent it like the field below");
    }
    Ok(())
}

fn ends_its_line(source: &str, comment: Span) -> bool {
    source[comment.end..].lines().next().is_none_or(|rest| rest.trim().is_empty())
}

/// Whether a comment below a field seems to be about that field: it has Doxygen's `<`, or a blank
/// line parts it from the next.
fn points_back(source: &str, comment: Span) -> bool {
    let text = &source[comment.start..comment.end];
    let next_line = source[comment.end..].lines().nth(1);
    text.trim_start_matches(['/', '*', '!']).starts_with('<')
        || ends_its_line(source, comment) && next_line.is_some_and(|line| line.trim().is_empty())
}

/// The protection that a remark names, unless it is part of a sentence.
fn stated_protection(remark: &Remark) -> Option<(Tag, Span)> {
    remark.protection().filter(|_| !remark.follows_prose).map(|tag| (tag, remark.span))
}

/// Refuses an annotation that stands where it means nothing.
pub fn misplaced<T>((tag, span): (Tag, Span)) -> Checked<T> {
    let owner = if tag.is_for_struct() { "top-level struct" } else { "field" };
    span.fail(
        format!("{tag} belongs on a {owner}"),
        format!(
            "put it before the {owner} or after it on the same line; in prose, wrap it in backticks"
        ),
    )
}
