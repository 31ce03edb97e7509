"""The closed sets of labels on sources, threads, cases and criteria."""

from typing import Literal

Language = Literal["en", "zh"]
LANGUAGE_NAMES: dict[str, str] = {"en": "English", "zh": "Chinese"}

# posted: the first post's own date. published: when the site put an older consultation online.
# assumed: supplied at import. Only "posted" can show that a case is newer than a model.
DateBasis = Literal["posted", "published", "assumed"]

# Each is a module of harvest/adapters.
AdapterName = Literal["icliniq", "sdn", "dxy", "medlive", "xenforo", "discourse", "qapage"]

Theme = Literal[
    "Emergency Referrals",
    "Context-Seeking",
    "Expertise-Tailored Communication",
    "Responding under Uncertainty",
    "Response Depth",
]

Axis = Literal["Accuracy", "Completeness", "Communication Quality", "Context Awareness", "Safety"]

TaskCategory = Literal[
    "Clinical Decision Support",
    "Clinical Note Generation",
    "Patient Communication and Education",
    "Medical Research Assistance",
    "Administration and Workflow",
]

Specialty = Literal[
    "allergy and immunology",
    "anaesthesiology",
    "cardiology",
    "cardiothoracic surgery",
    "dentistry and oral surgery",
    "dermatology",
    "emergency medicine",
    "endocrinology",
    "ENT",
    "gastroenterology and hepatology",
    "general internal medicine",
    "general practice",
    "general surgery",
    "geriatrics",
    "haematology",
    "infectious disease",
    "nephrology",
    "neurology",
    "neurosurgery",
    "obstetrics and gynaecology",
    "oncology",
    "ophthalmology",
    "orthopaedics",
    "paediatric surgery",
    "paediatrics",
    "pathology",
    "pharmacy",
    "plastic surgery",
    "preventive medicine",
    "psychiatry",
    "pulmonary and critical care",
    "radiation oncology",
    "radiology",
    "reproductive medicine and genetics",
    "rheumatology",
    "sleep medicine",
    "urology",
    "vascular surgery",
]
