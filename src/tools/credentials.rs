//! The names and the options that carry credentials.

use crate::text::bytes::{Sieve, Stems};

/// How much a place says about the value that stands there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Holds {
    /// A secret if it looks drawn at random. `--text_key caption` holds none.
    Key,
    /// A secret, however it looks.
    Password,
    /// `user:password`.
    Account,
}

/// A name that ends so holds a password.
const PASSWORDS: [&str; 17] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
    "accountkey",
    "apitoken",
    "authtoken",
    "accesstoken",
    "privatetoken",
    "refreshtoken",
    "sessiontoken",
    "bearertoken",
    "sshpass",
];

/// These words mean a password after the name of a service, and a key at most after anything else.
const AMBIGUOUS: [&str; 10] = [
    "token",
    "key",
    "pass",
    "pwd",
    "pw",
    "pat",
    "auth",
    "creds",
    "credential",
    "credentials",
];

/// These mean a key, wherever they stand in a name.
const KEYS: [&str; 10] = [
    "keys",
    "tokens",
    "secrets",
    "sig",
    "signature",
    "sas",
    "cookie",
    "webhook",
    "bearer",
    "authorization",
];

const SERVICES: [&str; 38] = [
    "admin",
    "anthropic",
    "aws",
    "azure",
    "bot",
    "ci",
    "comet",
    "database",
    "db",
    "deploy",
    "docker",
    "ftp",
    "gh",
    "git",
    "github",
    "gitlab",
    "hf",
    "hub",
    "huggingface",
    "jupyter",
    "kaggle",
    "mail",
    "mlflow",
    "mysql",
    "neptune",
    "ngc",
    "openai",
    "pg",
    "postgres",
    "proxy",
    "pypi",
    "redis",
    "registry",
    "root",
    "slack",
    "smtp",
    "vault",
    "wandb",
];

/// A name that starts so is a switch.
const SWITCHES: [&str; 9] = [
    "use", "no", "with", "ask", "is", "has", "skip", "enable", "require",
];

/// A name that ends so says where a secret is, and does not hold it.
const POINTERS: [&str; 8] = [
    "file", "path", "dir", "name", "env", "stdin", "type", "length",
];

/// Keys that are for looking things up, and may well be hashes.
const LOOKUPS: [&str; 12] = [
    "cache",
    "sort",
    "partition",
    "primary",
    "public",
    "object",
    "s3",
    "run",
    "group",
    "data",
    "dataset",
    "model",
];

/// A quick look, since every word of a script may be asked about. Each word that `held_by` looks for holds one of these.
#[inline]
fn has_stem(name: &str) -> bool {
    static STEMS: Stems = Stems::new(&[
        "pass", "pw", "secret", "sig", "sas", "key", "token", "auth", "cred", "cookie", "webhook",
        "bearer", "pat_", "pat-",
    ]);
    // As a stem, `pat` would pass every path.
    STEMS.any_in(name) || matches!(name.as_bytes(), [.., b'p' | b'P', b'a' | b'A', b't' | b'T'])
}

/// What a variable, an option, a header or a field of this name holds.
#[inline]
pub fn held_by(name: &str) -> Option<Holds> {
    has_stem(name).then(|| held_by_words(name))?
}

fn held_by_words(name: &str) -> Option<Holds> {
    let name = name.to_ascii_lowercase();
    let words: Vec<&str> = name
        .split(['_', '-'])
        .filter(|word| !word.is_empty())
        .collect();
    let (&last, before) = words.split_last()?;
    if POINTERS.contains(&last) || matches!(&name[..], "pwd" | "oldpwd") {
        return None;
    }
    let joined = words.concat();
    let is_password = PASSWORDS.iter().any(|end| joined.ends_with(end))
        || matches!(&joined[..], "token" | "pass")
        || AMBIGUOUS.contains(&last) && before.last().is_some_and(|word| SERVICES.contains(word));
    if is_password && !SWITCHES.contains(&words[0]) {
        return Some(Holds::Password);
    }
    let is_sign = |word: &&str| {
        AMBIGUOUS.contains(word)
            || KEYS.contains(word)
            || ["token", "key"]
                .iter()
                .chain(&PASSWORDS)
                .any(|end| word.ends_with(end))
    };
    let is_lookup = last == "key" && before.last().is_some_and(|word| LOOKUPS.contains(word));
    (words.iter().any(is_sign) && !is_lookup).then_some(Holds::Key)
}

/// A program whose options carry credentials under names that do not say so.
#[derive(Clone, Copy)]
pub struct Tool {
    pub options: &'static [(&'static str, Holds)],
    /// The options mean this only after the word `login`.
    pub only_at_login: bool,
    /// A value must be joined to its option, as in `-pVALUE`.
    pub only_joined: bool,
}

const fn taking(options: &'static [(&'static str, Holds)]) -> Tool {
    Tool {
        options,
        only_at_login: false,
        only_joined: false,
    }
}

/// Each with its names.
#[rustfmt::skip]
const TOOLS: [(&[&str], Tool); 12] = {
    use Holds::{Account, Key, Password};
    [
        (
            &[
                "docker", "podman", "podman-hpc", "buildah", "nerdctl", "crane", "oras", "regctl", "helm", "apptainer",
                "singularity", "az", "oc", "cf", "ibmcloud",
            ],
            Tool { only_at_login: true, ..taking(&[("-p", Password)]) },
        ),
        (
            &["mysql", "mysqldump", "mysqladmin", "mariadb", "7z", "7za", "unrar"],
            Tool { only_joined: true, ..taking(&[("-p", Password)]) },
        ),
        (
            &["skopeo"],
            taking(&[("-p", Password), ("--creds", Account), ("--src-creds", Account), ("--dest-creds", Account)]),
        ),
        (
            &["curl"],
            taking(&[("-u", Account), ("--user", Account), ("-U", Account), ("--proxy-user", Account), ("-b", Key)]),
        ),
        (&["lftp"], taking(&[("-u", Account)])),
        (&["smbclient"], taking(&[("-U", Account), ("--user", Account)])),
        (&["sshpass", "twine", "mongo", "mongosh", "mongodump", "mongorestore"], taking(&[("-p", Password)])),
        (&["redis-cli"], taking(&[("-a", Password)])),
        (&["zip", "unzip", "sqlcmd", "mosquitto_pub", "ipmitool"], taking(&[("-P", Password)])),
        (&["openssl"], taking(&[("-k", Password), ("-K", Key)])),
        (&["ldapsearch"], taking(&[("-w", Password)])),
        (&["anaconda"], taking(&[("-t", Key)])),
    ]
};

pub fn tool(name: &str) -> Option<Tool> {
    Some(TOOLS.iter().find(|tool| tool.0.contains(&name))?.1)
}

/// After one of these words, a key may follow as a bare argument: `wandb login KEY`, `mc alias set NAME URL KEY KEY`.
pub const BEFORE_BARE_KEY: [&str; 7] = [
    "login",
    "alias",
    "iinit",
    "obscure",
    "save_token",
    "add-authtoken",
    "http-basic",
];

/// With one of these words in a pipeline, its standard input is a password.
pub const READ_PASSWORD: [&str; 6] = [
    "--password-stdin",
    "--with-token",
    "--passphrase-fd",
    "kinit",
    "iinit",
    "chpasswd",
];

/// The words of the three tables above.
pub const COMMAND_WORDS: Sieve = {
    let (mut sieve, mut at) = (Sieve::EMPTY.and(&BEFORE_BARE_KEY).and(&READ_PASSWORD), 0);
    while at < TOOLS.len() {
        (sieve, at) = (sieve.and(TOOLS[at].0), at + 1);
    }
    sieve
};

/// Files that hold nothing but credentials, by the ends of their paths.
pub const FILES: [&str; 7] = [
    ".aws/credentials",
    ".netrc",
    ".ssh/id_rsa",
    ".ssh/id_ed25519",
    "huggingface/token",
    ".git-credentials",
    ".pgpass",
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_look_passes_every_word_of_the_tables() {
        for word in PASSWORDS.iter().chain(&AMBIGUOUS).chain(&KEYS) {
            assert!(has_stem(word) && has_stem(&word.to_uppercase()), "{word}");
        }
        assert!(!has_stem("learning_rate"));
    }
}
