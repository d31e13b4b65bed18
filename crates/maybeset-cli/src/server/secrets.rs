//! Keeping passwords out of messages, even when a URL is given where a file or nothing belongs.

use std::env;

/// The command line, with each URL's login and query hidden.
pub fn hidden_arguments() -> impl Iterator<Item = String> {
    arguments().map(|word| hide(&word))
}

/// `message`, without the login or query of any URL on the command line.
pub fn hide(message: &str) -> String {
    let mut message = message.to_owned();
    for word in arguments() {
        let Some((_, rest)) = word.split_once("://") else {
            continue;
        };
        if let Some((login, _)) = rest.rsplit_once('@') {
            message = message.replace(&format!("//{login}@"), "//***@");
        }
        if let Some((_, query)) = rest.split_once('?').filter(|it| it.1.contains('=')) {
            message = message.replace(&format!("?{query}"), "?***");
        }
    }
    message
}

fn arguments() -> impl Iterator<Item = String> {
    env::args_os().map(|word| word.to_string_lossy().into_owned())
}
