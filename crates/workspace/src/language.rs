//! The Monaco language id of a file, from its name.

/// Each language with its extensions.
const BY_EXTENSION: &[(&str, &[&str])] = &[
    ("bat", &["bat", "cmd"]),
    ("c", &["c", "h"]),
    ("clojure", &["clj", "cljc", "cljs", "edn"]),
    ("cpp", &["cc", "cpp", "cxx", "hh", "hpp", "hxx"]),
    ("csharp", &["cs", "csx"]),
    ("css", &["css"]),
    ("dart", &["dart"]),
    ("dockerfile", &["dockerfile"]),
    ("elixir", &["ex", "exs"]),
    ("fsharp", &["fs", "fsi", "fsx"]),
    ("go", &["go"]),
    ("graphql", &["gql", "graphql"]),
    ("hcl", &["hcl", "tf", "tfvars"]),
    ("html", &["htm", "html", "xhtml"]),
    ("ini", &["cfg", "editorconfig", "gitconfig", "ini", "properties", "toml"]),
    ("java", &["java"]),
    ("javascript", &["cjs", "js", "jsx", "mjs"]),
    ("json", &["json", "jsonc"]),
    ("julia", &["jl"]),
    ("kotlin", &["kt", "kts"]),
    ("less", &["less"]),
    ("lua", &["lua"]),
    ("markdown", &["markdown", "md"]),
    ("mdx", &["mdx"]),
    ("objective-c", &["m"]),
    ("perl", &["pl", "pm"]),
    ("php", &["php"]),
    ("powershell", &["ps1", "psm1"]),
    ("proto", &["proto"]),
    ("python", &["py", "pyi"]),
    ("r", &["r"]),
    ("restructuredtext", &["rst"]),
    ("ruby", &["gemspec", "rb"]),
    ("rust", &["rs"]),
    ("scala", &["sbt", "scala"]),
    ("scheme", &["scm"]),
    ("scss", &["scss"]),
    ("shell", &["bash", "bashrc", "sh", "zsh", "zshrc"]),
    ("sql", &["sql"]),
    ("swift", &["swift"]),
    ("typescript", &["cts", "mts", "ts", "tsx"]),
    ("wgsl", &["wgsl"]),
    ("xml", &["csproj", "plist", "svg", "xml", "xsd", "xsl"]),
    ("yaml", &["yaml", "yml"]),
];

pub(crate) fn language(path: &str) -> &'static str {
    let name = crate::jail::split(path).1.to_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    match (BY_EXTENSION.iter().find(|(_, extensions)| extensions.contains(&extension)), stem) {
        (Some((language, _)), _) => language,
        (None, "dockerfile" | "containerfile") => "dockerfile",
        (None, "gemfile" | "rakefile") => "ruby",
        (None, _) => "plaintext",
    }
}
