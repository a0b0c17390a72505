"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "erased",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_erased"),
        sa.UniqueConstraint("key", name="uq_erased_key"),
    )
    op.create_table(
        "members",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.String(16), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_members"),
        sa.UniqueConstraint("name", name="uq_members_name"),
    )
    op.create_table(
        "models",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("created", sa.DateTime(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("parent_id", sa.Integer(), nullable=True),
        sa.Column("started_from_id", sa.Integer(), nullable=True),
        sa.Column("brought_from", sa.Text(), nullable=False),
        sa.Column("in_use", sa.Boolean(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("met_erased", sa.Boolean(), nullable=False),
        sa.Column("parent_dice", sa.Double(), nullable=True),
        sa.Column("dice", sa.Double(), nullable=True),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["parent_id"], ["models.id"], name="fk_models_parent_id"),
        sa.ForeignKeyConstraint(
            ["started_from_id"], ["models.id"], name="fk_models_started_from_id"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_models"),
        sa.UniqueConstraint("kind", "number", name="uq_models_kind"),
    )
    op.create_table(
        "patients",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("split", sa.String(16), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_patients"),
    )
    op.create_table(
        "settings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_settings"),
        sa.UniqueConstraint("name", name="uq_settings_name"),
    )
    op.create_table(
        "cases",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("patient_id", sa.Integer(), nullable=False),
        sa.Column("patient_key", sa.Text(), nullable=False),
        sa.Column("kind", sa.String(16), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("scan_path", sa.Text(), nullable=False),
        sa.Column("scan_way", sa.Text(), nullable=True),
        sa.Column("scan_details", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("scan_digest", sa.Text(), nullable=False),
        sa.Column("scan_size", sa.BigInteger(), nullable=False),
        sa.Column("scan_modified", sa.BigInteger(), nullable=False),
        sa.Column("geometry", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("imported_mask_digest", sa.Text(), nullable=True),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=False),
        sa.Column("look", sa.LargeBinary(), nullable=False),
        sa.Column("second", sa.Boolean(), nullable=False),
        sa.Column("agreement", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("opened_by", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("found_tags", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("set_tags", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("writer", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=False),
        sa.Column("held_by", sa.Text(), nullable=True),
        sa.Column("held_name", sa.Text(), nullable=True),
        sa.Column("held_until", sa.DateTime(), nullable=True),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("set_aside", sa.Boolean(), nullable=False),
        sa.Column("grade", sa.String(16), nullable=True),
        sa.Column("shown", sa.Integer(), nullable=True),
        sa.Column("accepted", sa.Integer(), nullable=True),
        sa.Column("work_digest", sa.Text(), nullable=True),
        sa.Column("work_separated", sa.Boolean(), nullable=False),
        sa.Column("work_model_id", sa.Integer(), nullable=True),
        sa.Column("work_origin", sa.Text(), nullable=True),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("edits", sa.Integer(), nullable=False),
        sa.Column("review", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("draft_digest", sa.Text(), nullable=True),
        sa.Column("draft_model_id", sa.Integer(), nullable=True),
        sa.Column("doubt", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["draft_model_id"], ["models.id"], name="fk_cases_draft_model_id"),
        sa.ForeignKeyConstraint(["patient_id"], ["patients.id"], name="fk_cases_patient_id"),
        sa.ForeignKeyConstraint(["work_model_id"], ["models.id"], name="fk_cases_work_model_id"),
        sa.PrimaryKeyConstraint("id", name="pk_cases"),
        sa.UniqueConstraint("scan_digest", "second", name="uq_cases_scan_digest"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_cases_held_by", "cases", ["held_by"], unique=False)
    op.create_index("ix_cases_patient_id", "cases", ["patient_id"], unique=False)
    op.create_index("ix_cases_patient_key", "cases", ["patient_key"], unique=False)
    op.create_table(
        "model_cases",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=True),
        sa.Column("split", sa.String(16), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name="fk_model_cases_case_id"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_model_cases_model_id"),
        sa.PrimaryKeyConstraint("id", name="pk_model_cases"),
    )
    op.create_index("ix_model_cases_case_id", "model_cases", ["case_id"], unique=False)
    op.create_index("ix_model_cases_model_id", "model_cases", ["model_id"], unique=False)
    op.create_table(
        "revisions",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("case_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("action", sa.String(16), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("drawn_by", sa.Text(), nullable=False),
        sa.Column("created", sa.DateTime(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("separated", sa.Boolean(), nullable=False),
        sa.Column("model_id", sa.Integer(), nullable=True),
        sa.Column("origin", sa.Text(), nullable=True),
        sa.Column("seconds", sa.Double(), nullable=False),
        sa.Column("edits", sa.Integer(), nullable=False),
        sa.Column("grade", sa.String(16), nullable=True),
        sa.Column("feedback", sa.Text(), nullable=False),
        sa.Column("overruled", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["case_id"], ["cases.id"], name="fk_revisions_case_id"),
        sa.ForeignKeyConstraint(["model_id"], ["models.id"], name="fk_revisions_model_id"),
        sa.PrimaryKeyConstraint("id", name="pk_revisions"),
        sa.UniqueConstraint("case_id", "number", name="uq_revisions_case_id"),
    )
    op.create_table(
        "tooth_grades",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("revision_id", sa.Integer(), nullable=False),
        sa.Column("code", sa.Integer(), nullable=True),
        sa.Column("grade", sa.String(16), nullable=False),
        sa.Column("singly", sa.Boolean(), nullable=False),
        sa.Column("feedback", sa.Text(), nullable=False),
        sa.Column("position", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["revision_id"], ["revisions.id"], name="fk_tooth_grades_revision_id"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_tooth_grades"),
    )
    op.create_index("ix_tooth_grades_revision_id", "tooth_grades", ["revision_id"], unique=False)
