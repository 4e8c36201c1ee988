//! The names of files whose content never enters the database or an answer.

const NAMES: &[&str] =
    &[".env", ".git-credentials", ".netrc", ".npmrc", ".pgpass", ".pypirc", "service-account.json"];
/// These show which settings there are, and are meant to be committed.
const TEMPLATES: &[&str] = &[".env.example", ".env.sample", ".env.template"];
const PREFIXES: &[&str] = &[".env.", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
const EXTENSIONS: &[&str] = &["env", "pem", "key", "p12", "pfx", "jks", "keystore"];
/// `secrets.rs` is code about secrets, not a secret.
const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "cc", "cjs", "clj", "cpp", "cs", "cxx", "dart", "erl", "ex", "exs", "go", "h", "hpp", "hs", "java",
    "js", "jsx", "kt", "lua", "m", "mjs", "ml", "php", "pl", "py", "rb", "rs", "scala", "svelte", "swift",
    "ts", "tsx", "vue", "zig",
];

pub fn is_secret(path: &str) -> bool {
    let name = crate::jail::split(path).1.to_lowercase();
    is_about_secrets(path) && !TEMPLATES.contains(&name.as_str()) && !name.ends_with(".pub")
}

/// As [`is_secret`], with templates and public keys. Even their names say what the person is working on.
pub fn is_about_secrets(path: &str) -> bool {
    let path = path.to_lowercase();
    let (folders, name) = crate::jail::split(&path);
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let names_secrets = |part: &str| {
        matches!(part.trim_start_matches('.').split('.').next(), Some("credentials" | "secrets"))
    };
    NAMES.contains(&name)
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || EXTENSIONS.contains(&extension)
        || folders.split('/').any(|folder| folder == ".ssh")
        || path.split('/').any(names_secrets) && !SOURCE_EXTENSIONS.contains(&extension)
}

#[test]
fn secrets_are_told_by_name_in_any_case() {
    let secret = ".env prod.env .pgpass .pypirc .git-credentials a/.ENV.local .npmrc id_rsa tls/server.PEM .ssh/config credentials Secrets.yaml secrets/db";
    let plain = "env.rs .envrc secrets.rs secrets/vault.go secrets-manager/config.json keyboard.txt ssh/config \
         .env.example a/.ENV.Sample .env.template .ssh/id_rsa.pub";
    for path in secret.split(' ') {
        assert!(is_secret(path), "{path}");
    }
    for path in plain.split(' ') {
        assert!(!is_secret(path), "{path}");
    }
}
