//! The person's choices that are made in the product, and not in `config.toml`.

use sidebench_error::Result;

use crate::Db;

impl Db<'_> {
    pub fn preferred_editor(&self) -> Result<Option<String>> {
        self.optional("SELECT value FROM preferences WHERE name = 'editor'", [], |row| row.get(0))
    }

    pub fn set_preferred_editor(&self, id: &str) -> Result<()> {
        self.execute("REPLACE INTO preferences (name, value) VALUES ('editor', ?1)", [id]).map(drop)
    }
}
