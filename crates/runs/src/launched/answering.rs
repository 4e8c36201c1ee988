//! The person's answers to an agent's requests and questions. Each is checked and stored, and the run's driver passes it on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sidebench_error::{Code, Error, Result};
use sidebench_store::{
    Choice, FieldAnswer, FieldKind, MessageBody, PermissionOption, PermissionRequest, Question,
    QuestionField, QuestionOutcome, RunId, Token,
};

use super::permissions::choose;
use crate::Runs;
use crate::acp::{QuestionAsk, QuestionReply};
use crate::state::{Step, advance, change};

const MAX_CONTENT_BYTES: usize = 1 << 20;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerRequest {
    pub run_id: RunId,
    /// Of the run's `pending_permission` or `pending_question`.
    pub request_id: String,
    /// Allows or rejects a request this once. `false` also declines a question.
    pub allow: Option<bool>,
    /// In place of `allow`, one of the request's own options.
    pub option_id: Option<String>,
    /// The answer to a question, which has to fit its `schema`.
    pub content: Option<Map<String, Value>>,
}

pub(super) enum Answer {
    /// `None` if the agent has offered no way to reject.
    Permission(Option<PermissionOption>),
    Question(QuestionReply),
}

impl Runs {
    pub fn answer(&self, token: &Token, request: AnswerRequest) -> Result<()> {
        let AnswerRequest { run_id, request_id, .. } = &request;
        self.find(token, run_id)?;
        let by = Some(token.name.clone());
        let answer = change(&self.store, run_id, |db, run| {
            let permission = run.pending_permission.take_if(|it| it.request_id == *request_id);
            let question = run.pending_question.take_if(|it| it.request_id == *request_id);
            let (answer, message) = match (permission, question) {
                (Some(permission), _) => answer_permission(permission, &request, by)?,
                (_, Some(question)) => answer_question(question, &request, by)?,
                (None, None) => {
                    let message = format!("the run is not waiting on request {request_id}");
                    let hint = "It was answered or withdrawn. runs::get gives the current one.";
                    return Err(
                        Error::new(Code::Stale, message, hint).for_people("It was answered or withdrawn.")
                    );
                }
            };
            db.add_message(run, &message)?;
            advance(db, run, Step::Answer).map(|_| answer)
        })?;
        self.active.lock().pass_answer(run_id, request_id.clone(), answer);
        Ok(())
    }
}

fn answer_permission(
    PermissionRequest { title, options, .. }: PermissionRequest,
    request: &AnswerRequest,
    by: Option<String>,
) -> Result<(Answer, MessageBody)> {
    let chosen = match (request.allow, &request.option_id) {
        _ if request.content.is_some() => None,
        (Some(allow), None) => Some(choose(&options, allow)).filter(|chosen| chosen.is_some() || !allow),
        (allow, Some(id)) => {
            let mut fitting =
                options.iter().filter(|option| allow.is_none_or(|allow| allow == option.kind.allows()));
            fitting.find(|option| option.id == *id).map(Some)
        }
        (None, None) => None,
    };
    let chosen = chosen.ok_or_else(|| {
        let ids: Vec<&str> = options.iter().map(|option| option.id.as_str()).collect();
        let hint = format!("Send allow, or an option_id of: {}.", ids.join(", "));
        Error::invalid("that is not an answer which the agent offers", hint).only_for_programs()
    })?;
    let allowed = chosen.is_some_and(|option| option.kind.allows());
    Ok((Answer::Permission(chosen.cloned()), MessageBody::Permission { title, allowed, by }))
}

fn answer_question(
    question: Question,
    request: &AnswerRequest,
    by: Option<String>,
) -> Result<(Answer, MessageBody)> {
    let (reply, outcome, answers) = match (&request.content, request.allow, &request.option_id) {
        (None, Some(false), None) => (QuestionReply::Decline, QuestionOutcome::Declined, vec![]),
        (Some(content), None | Some(true), None) => {
            check(&question, content)?;
            let answers = answers_in(&question.fields, content);
            (QuestionReply::Accept(content.clone()), QuestionOutcome::Answered, answers)
        }
        _ => {
            let hint = "Send content, or allow: false to decline.";
            return Err(Error::invalid("that is no answer to a question", hint).only_for_programs());
        }
    };
    Ok((Answer::Question(reply), MessageBody::Question { message: question.message, outcome, answers, by }))
}

/// The transcript's entry for a question to which an editor gave `result`.
pub(crate) fn answered_question(asked: QuestionAsk, result: &Value, by: &str) -> MessageBody {
    let outcome = match result["action"].as_str() {
        Some("accept") => QuestionOutcome::Answered,
        Some("decline") => QuestionOutcome::Declined,
        _ => QuestionOutcome::Withdrawn,
    };
    let answers = result["content"].as_object().map_or(vec![], |content| answers_in(&asked.fields, content));
    let by = (outcome != QuestionOutcome::Withdrawn).then(|| by.into());
    MessageBody::Question { message: asked.message, outcome, answers, by }
}

fn check(question: &Question, content: &Map<String, Value>) -> Result<()> {
    let unfit = |why: String| Error::invalid(why, "The question is still open.");
    if json!(content).to_string().len() > MAX_CONTENT_BYTES {
        return Err(Error::new(
            Code::TooLarge,
            "the answer is over 1 MiB",
            "Put the text in a file, and name the file.",
        ));
    }
    let names = Vec::from_iter(question.fields.iter().map(|field| field.name.as_str()));
    if let Some(unknown) = content.keys().find(|key| !names.contains(&key.as_str())) {
        return Err(unfit(format!("the question has no field {unknown:?}. It has: {}", names.join(", "))));
    }
    for field in &question.fields {
        match content.get(&field.name) {
            None if field.required => return Err(unfit(format!("“{}” needs an answer", field.title))),
            Some(value) if let Some(fault) = fault_of(field, &question.schema, value) => {
                return Err(unfit(format!("the answer to “{}” does not fit: {fault}", field.title)));
            }
            _ => {}
        }
    }
    Ok(())
}

/// A schema that cannot be used is the agent's fault, and must not leave the person without a way to answer.
fn fault_of(field: &QuestionField, schema: &Value, value: &Value) -> Option<String> {
    let is_offered = |value: &Value| field.choices.iter().any(|choice| *value == choice.value);
    let is_a_choice = match field.kind {
        FieldKind::OneOf => is_offered(value),
        FieldKind::AnyOf => {
            field.choices.is_empty() || value.as_array().is_none_or(|all| all.iter().all(is_offered))
        }
        _ => true,
    };
    if !is_a_choice {
        return Some(format!("the choices are {}", Choice::list(&field.choices)));
    }
    // Two choices with one value would fail `oneOf`.
    if field.kind == FieldKind::OneOf {
        return None;
    }
    sidebench_text::schema_faults(&schema["properties"][&field.name], value).ok()?
}

fn answers_in(fields: &[QuestionField], content: &Map<String, Value>) -> Vec<FieldAnswer> {
    let mut answers = Vec::new();
    for field in fields {
        if let Some(value) = content.get(&field.name) {
            answers.push(FieldAnswer { title: field.title.clone(), text: in_words(field, value) });
        }
    }
    answers
}

fn in_words(field: &QuestionField, value: &Value) -> String {
    match value {
        _ if field.secret => "(not shown)".into(),
        Value::Array(all) => Vec::from_iter(all.iter().map(|each| in_words(field, each))).join(", "),
        Value::Bool(is_so) => if *is_so { "Yes" } else { "No" }.into(),
        Value::String(text) => Choice::find(&field.choices, text).map_or(text, |choice| &choice.name).clone(),
        other => other.to_string(),
    }
}
